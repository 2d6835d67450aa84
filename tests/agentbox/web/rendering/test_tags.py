from agentbox.web.rendering.tags import with_commands


def test_a_messages_commands_are_code_and_all_of_it_stays_text():
    message = "Run `echo <b>{}</b>`, <i>or</i> ```this``` and a lone `.\n\n    $ echo `id` <u>\n    output"

    assert with_commands(message) == (
        '<p class="prose">Run <code>echo &lt;b&gt;{}&lt;/b&gt;</code>, &lt;i&gt;or&lt;/i&gt;'
        " ```this``` and a lone `.</p>"
        '<pre>$ echo `id` &lt;u&gt;\noutput</pre><p class="prose"></p>'
    )
