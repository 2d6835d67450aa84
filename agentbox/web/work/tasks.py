"""The form in which a person edits the tasks of a split."""

from typing import Any

from django import forms
from django.http import QueryDict

from agentbox.web.forms.fields import CODE, Criteria, Lines, Text, switch
from works.errors import Invalid
from works.models import Work
from works.workflows.tasks import MAX_TASKS, problem_with

# How many blank forms there are for new tasks.
SPARE = 3


class TaskForm(forms.Form):
    objective = Text(help_text="Its first line is the title.", rows=3)
    criteria = Criteria("One a line.", rows=2)
    allowed_paths = Lines(help_text="One pattern a line. Empty allows all.", rows=2, **CODE)
    depends_on = forms.TypedMultipleChoiceField(
        label="Starts after", coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )
    dropped = switch("Leave this task out")

    def __init__(self, data: QueryDict | None, index: int, titles: list[str], task: dict[str, Any]) -> None:
        super().__init__(data, prefix=f"task-{index}", initial=task, label_suffix="")
        self.number, self.title = index + 1, titles[index]
        self.description = task.get("objective", "").strip().partition("\n")[2].strip()
        self.after = [earlier + 1 for earlier in task.get("depends_on", ())]
        others = [(other, f"{other + 1}. {title or 'A new task'}") for other, title in enumerate(titles)]
        fields: dict[str, Any] = self.fields
        # A proposed task can wait for the first new task, but listing all the blank tasks would be noise.
        offered = others[: max(index, len(titles) - titles.count("") + 1)]
        fields["depends_on"].choices = [each for each in offered if each[0] != index]
        fields["criteria"].stored = task.get("criteria", ())


def task_forms(work: Work, data: QueryDict | None = None) -> list[TaskForm]:
    tasks: list[dict[str, Any]] = [*work.tasks, *[{}] * SPARE][:MAX_TASKS]
    titles = [task.get("objective", "").strip().partition("\n")[0][:100] for task in tasks]
    return [TaskForm(data, index, titles, task) for index, task in enumerate(tasks)]


def typed_tasks(work: Work, data: QueryDict) -> list[dict[str, Any]]:
    """The tasks for `accept`. Errors number them as the page does."""
    shown = task_forms(work, data)
    if not all(form.is_valid() for form in shown):
        raise Invalid("tasks", "The tasks have changed since you opened them. Reload the page.")
    typed = [form.cleaned_data for form in shown]
    kept = [
        index
        for index, task in enumerate(typed)
        if not task.pop("dropped") and (any(task.values()) or shown[index].title)
    ]
    for task in typed:
        task["depends_on"] = [earlier for earlier in task["depends_on"] if earlier in kept]
    in_place = [task if index in kept else {"objective": "Left out"} for index, task in enumerate(typed)]
    if problem := problem_with(in_place, first=1):
        raise Invalid("tasks", f"{problem[0].upper()}{problem[1:]}.")
    return [typed[index] | {"depends_on": list(map(kept.index, typed[index]["depends_on"]))} for index in kept]
