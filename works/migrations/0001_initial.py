import django.db.models.deletion
import django.utils.timezone
import works.models.base
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Budget",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("limits", models.JSONField(default=dict, help_text="By period, the most minutes, Attempts and cost.")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Portfolio",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=200)),
                ("created_by", models.CharField(max_length=200)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Profile",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=100, unique=True)),
                ("harness", models.CharField(max_length=40)),
                ("command", models.JSONField(blank=True, default=list)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("base_url", models.CharField(blank=True, max_length=2000)),
                (
                    "api_key_env",
                    models.CharField(blank=True, help_text="The name of a variable, never its value.", max_length=200),
                ),
                ("env", models.JSONField(blank=True, default=dict)),
                ("instructions", models.TextField(blank=True)),
                ("skills", models.JSONField(blank=True, default=list)),
                ("mcp_servers", models.JSONField(blank=True, default=list)),
                ("options", models.JSONField(blank=True, default=dict)),
                (
                    "account",
                    models.CharField(blank=True, help_text="What shares one sign-in and one quota.", max_length=200),
                ),
                (
                    "max_agents",
                    models.PositiveIntegerField(
                        blank=True, help_text="It starts while its account runs fewer agents.", null=True
                    ),
                ),
                ("read_paths", models.JSONField(blank=True, default=list)),
                (
                    "for_demo",
                    models.BooleanField(
                        default=False, help_text="It plays a part in the demo, and is nobody's default."
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=200)),
                ("path", models.TextField(help_text="The root of the user's checkout.")),
                ("git_dir", models.TextField(help_text="The Git folder that all of the repository's worktrees share.")),
                (
                    "subpath",
                    models.TextField(blank=True, help_text="Where agents, setup and checks start, below the root."),
                ),
                ("remote_url", models.TextField(blank=True)),
                ("target_branch", models.CharField(max_length=255)),
                (
                    "merge_strategy",
                    models.CharField(
                        choices=[("squash", "Squash"), ("merge", "Merge")], default="squash", max_length=10
                    ),
                ),
                ("setup_command", models.TextField(blank=True)),
                ("copy_files", models.JSONField(blank=True, default=list)),
                ("checks", models.JSONField(blank=True, default=list)),
                ("env", models.JSONField(blank=True, default=dict)),
                ("read_paths", models.JSONField(blank=True, default=list)),
                ("write_paths", models.JSONField(blank=True, default=list)),
                ("publish_command", models.TextField(blank=True)),
                (
                    "publish_env",
                    models.JSONField(
                        blank=True, default=dict, help_text="Variables that only the publish command gets."
                    ),
                ),
                ("bindings", models.JSONField(blank=True, default=dict)),
                ("fallbacks", models.JSONField(blank=True, default=dict)),
                (
                    "approval_policy",
                    models.CharField(
                        choices=[
                            ("ask", "Ask about every request"),
                            ("edits", "Allow reads and edits in the worktree, ask about the rest"),
                            ("sandboxed", "Allow everything inside the sandbox"),
                        ],
                        default="edits",
                        max_length=20,
                    ),
                ),
                ("resume_after_quota", models.BooleanField(default=False)),
                ("serialize_overlapping", models.BooleanField(default=False)),
                ("accepted_gaps", models.JSONField(blank=True, default=list)),
                ("max_agents", models.PositiveIntegerField(default=2)),
                ("attempt_timeout_s", models.PositiveIntegerField(default=14400)),
                ("attempt_silence_s", models.PositiveIntegerField(default=1200)),
                ("setup_timeout_s", models.PositiveIntegerField(default=1800)),
                ("command_silence_s", models.PositiveIntegerField(blank=True, null=True)),
                ("removed_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                ("round", models.PositiveIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("planner", "Planner"),
                            ("executor", "Executor"),
                            ("reviewer", "Reviewer"),
                            ("explorer", "Explorer"),
                        ],
                        max_length=20,
                    ),
                ),
                ("profile", models.CharField(max_length=100)),
                ("binding_revision", models.PositiveIntegerField()),
                ("resolution", models.JSONField(default=dict)),
                ("native_session_id", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("cancelled", "Cancelled"),
                            ("parked", "Parked"),
                            ("replaced", "Replaced"),
                            ("interrupted", "Interrupted"),
                            ("failed", "Failed"),
                        ],
                        default="running",
                        max_length=20,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("planned", "Planned"),
                            ("implemented", "Implemented"),
                            ("approved", "Approved"),
                            ("needs_fix", "Needs Fix"),
                            ("needs_replan", "Needs Replan"),
                            ("explored", "Explored"),
                            ("passed", "Passed"),
                            ("blocked", "Blocked"),
                            ("failed", "Failed"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "failure_class",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("provider", "Provider"),
                            ("capability", "Capability"),
                            ("infrastructure", "Infrastructure"),
                            ("environment", "Environment"),
                            ("scope", "Scope"),
                            ("implementation", "Implementation"),
                            ("acceptance", "Acceptance"),
                        ],
                        max_length=20,
                    ),
                ),
                ("failure_detail", models.TextField(blank=True)),
                ("report", models.JSONField(blank=True, null=True)),
                ("activity", models.JSONField(blank=True, default=dict, help_text="Its last steps, for a successor.")),
                (
                    "last_decision",
                    models.PositiveIntegerField(default=0, help_text="The last Decision that it was sent."),
                ),
                ("head_before", models.CharField(max_length=64)),
                ("head_after", models.CharField(blank=True, max_length=64)),
                ("usage", models.JSONField(blank=True, null=True)),
                (
                    "active_s",
                    models.FloatField(default=0, help_text="How long its agent ran, not counting waits for a person."),
                ),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "supersedes",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="works.attempt",
                    ),
                ),
                (
                    "budget",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="works.budget",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ArtifactRef",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("plan", "Plan"),
                            ("patch", "Patch"),
                            ("commit", "Commit"),
                            ("check_report", "Check Report"),
                            ("review", "Review"),
                            ("report", "Report"),
                            ("handoff", "Handoff"),
                            ("prompt", "Prompt"),
                            ("setup_log", "Setup Log"),
                            ("publish_log", "Publish Log"),
                            ("manifest", "Manifest"),
                        ],
                        max_length=20,
                    ),
                ),
                ("locator", models.TextField(help_text="A path in its owner's folder, or for a commit its id.")),
                ("digest", models.CharField(help_text="SHA-256 of the bytes.", max_length=64)),
                ("size", models.PositiveBigIntegerField()),
                ("media_type", models.CharField(max_length=100)),
                ("producer", models.CharField(max_length=200)),
                ("revision", models.CharField(blank=True, help_text="The commit that it is about.", max_length=64)),
                (
                    "attempt",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="artifacts",
                        to="works.attempt",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="artifacts", to="works.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "artifact",
            },
        ),
        migrations.CreateModel(
            name="Work",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("objective", models.TextField()),
                ("criteria", models.JSONField(blank=True, default=list)),
                ("task_ref", models.CharField(blank=True, max_length=500)),
                ("workflow", models.CharField(max_length=40)),
                ("workflow_version", models.PositiveIntegerField()),
                ("priority", models.PositiveSmallIntegerField(default=1)),
                (
                    "occurrence",
                    models.CharField(
                        blank=True, db_index=True, help_text="Set if a Schedule led to it.", max_length=12
                    ),
                ),
                (
                    "withheld",
                    models.JSONField(blank=True, default=list, help_text="What it does not get of its Project's."),
                ),
                (
                    "approval_policy",
                    models.CharField(
                        choices=[
                            ("ask", "Ask about every request"),
                            ("edits", "Allow reads and edits in the worktree, ask about the rest"),
                            ("sandboxed", "Allow everything inside the sandbox"),
                        ],
                        max_length=20,
                    ),
                ),
                ("plan_approval", models.BooleanField(default=False)),
                ("resume_after_quota", models.BooleanField(default=False)),
                ("serialize_overlapping", models.BooleanField(default=False)),
                ("allowed_paths", models.JSONField(blank=True, default=list)),
                ("checks", models.JSONField(blank=True, default=list)),
                ("env", models.JSONField(blank=True, default=dict)),
                ("requires", models.JSONField(blank=True, default=list)),
                ("accepted_gaps", models.JSONField(blank=True, default=list)),
                ("max_rounds", models.PositiveIntegerField(default=5)),
                (
                    "phase",
                    models.CharField(
                        choices=[
                            ("plan", "Plan"),
                            ("execute", "Execute"),
                            ("checks", "Checks"),
                            ("review", "Review"),
                            ("explore", "Explore"),
                            ("edit", "Edit"),
                            ("done", "Done"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("stopped", "Stopped"),
                            ("completed", "Completed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="draft",
                        max_length=20,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("capacity", "Waiting for a free slot"),
                            ("dependency", "Waiting for another Work"),
                            ("overlap", "Waiting for a Work on the same files"),
                            ("heavy_check", "Waiting to run a heavy check"),
                            ("release_freeze", "Waiting for a release"),
                            ("backoff", "Trying again soon"),
                            ("approval", "Needs your approval"),
                            ("plan_approval", "The plan is ready for you"),
                            ("question", "The agent has a question"),
                            ("no_report", "The agent gave no report"),
                            ("no_changes", "The agent changed nothing"),
                            ("round_limit", "Out of rounds"),
                            ("dependency_failed", "A Work that it needs has failed"),
                            ("budget", "Out of budget"),
                            ("edit", "Open for your edits"),
                            ("capability_gap", "Something required is missing"),
                            ("provider", "The model provider refused"),
                            ("environment", "Needs a fix on this machine"),
                            ("failed", "The agent failed"),
                        ],
                        max_length=30,
                    ),
                ),
                ("reason_detail", models.TextField(blank=True)),
                (
                    "gaps",
                    models.JSONField(blank=True, default=list, help_text="The missing capabilities that it waits on."),
                ),
                (
                    "intent",
                    models.CharField(blank=True, choices=[("stop", "Stop"), ("cancel", "Cancel")], max_length=10),
                ),
                (
                    "paused_wait",
                    models.JSONField(blank=True, help_text="What a stopped Work goes back to waiting for.", null=True),
                ),
                ("round", models.PositiveIntegerField(default=1)),
                (
                    "interruptions",
                    models.PositiveIntegerField(default=0, help_text="Infrastructure failures in a row."),
                ),
                (
                    "delivered",
                    models.PositiveIntegerField(default=0, help_text="The last Decision that an agent was sent."),
                ),
                ("base", models.CharField(max_length=255)),
                ("target_branch", models.CharField(max_length=255)),
                ("branch", models.CharField(max_length=255)),
                ("base_sha", models.CharField(blank=True, max_length=64)),
                ("head_sha", models.CharField(blank=True, max_length=64)),
                (
                    "accepted_sha",
                    models.CharField(blank=True, help_text="Accepted by a person with no changes.", max_length=64),
                ),
                (
                    "changed_paths",
                    models.JSONField(blank=True, default=list, help_text="Those that differ from the base."),
                ),
                ("prepared", models.BooleanField(default=False)),
                ("copied_files", models.JSONField(blank=True, default=list)),
                (
                    "merge_when_green_by",
                    models.CharField(blank=True, help_text="Who authorised that beforehand.", max_length=200),
                ),
                (
                    "merging_target",
                    models.BooleanField(default=False, help_text="The target is to be merged into the worktree."),
                ),
                (
                    "conflicts",
                    models.JSONField(
                        blank=True, default=list, help_text="Files that must end up without conflict markers."
                    ),
                ),
                ("merged_sha", models.CharField(blank=True, max_length=64)),
                ("result", models.JSONField(blank=True, null=True)),
                (
                    "cleanup",
                    models.CharField(blank=True, choices=[("pending", "Pending"), ("done", "Done")], max_length=10),
                ),
                ("cleanup_detail", models.TextField(blank=True)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "budget",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="works",
                        to="works.budget",
                    ),
                ),
                ("depends_on", models.ManyToManyField(blank=True, related_name="dependents", to="works.work")),
                (
                    "portfolio",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="works",
                        to="works.portfolio",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="works", to="works.project"
                    ),
                ),
                (
                    "reverts",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reverted_by",
                        to="works.work",
                    ),
                ),
                (
                    "superseded_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="works.work",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("entity", models.CharField(max_length=30)),
                ("entity_id", models.CharField(max_length=40)),
                ("action", models.CharField(max_length=40)),
                ("old", models.JSONField(blank=True, default=dict)),
                ("new", models.JSONField(blank=True, default=dict)),
                ("actor", models.CharField(max_length=200)),
                ("request_id", models.CharField(help_text="The request that this change goes back to.", max_length=40)),
                (
                    "correlation_id",
                    models.CharField(help_text="The Work it belongs to, or else the entity.", max_length=40),
                ),
                ("causation_id", models.CharField(help_text="The request or Job that made the change.", max_length=40)),
                (
                    "work",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ledger",
                        to="works.work",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "ledger",
            },
        ),
        migrations.CreateModel(
            name="Integration",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("head_sha", models.CharField(help_text="The commit that was authorised.", max_length=64)),
                ("authorised_by", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting to merge"),
                            ("checking", "Checking the merge"),
                            ("merged", "Merged"),
                            ("conflict", "Merge conflict"),
                            ("checks_failed", "The merge fails its checks"),
                            ("blocked", "Merge blocked"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                (
                    "onto",
                    models.CharField(
                        blank=True, help_text="The target's tip that the candidate was built on.", max_length=64
                    ),
                ),
                (
                    "commit",
                    models.CharField(blank=True, help_text="The candidate, and once merged the result.", max_length=64),
                ),
                (
                    "passed",
                    models.CharField(
                        blank=True, help_text="A digest of the checks that the candidate passed.", max_length=64
                    ),
                ),
                (
                    "moving",
                    models.BooleanField(
                        default=False, help_text="The target may be moving, so it is too late to withdraw."
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="integrations", to="works.work"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Handoff",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "from_role",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("planner", "Planner"),
                            ("executor", "Executor"),
                            ("reviewer", "Reviewer"),
                            ("explorer", "Explorer"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "to_role",
                    models.CharField(
                        choices=[
                            ("planner", "Planner"),
                            ("executor", "Executor"),
                            ("reviewer", "Reviewer"),
                            ("explorer", "Explorer"),
                        ],
                        max_length=20,
                    ),
                ),
                ("reason", models.CharField(max_length=30)),
                (
                    "artifact",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="works.artifactref"
                    ),
                ),
                (
                    "from_attempt",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="output_handoff",
                        to="works.attempt",
                    ),
                ),
                (
                    "to_attempt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="input_handoff", to="works.attempt"
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="handoffs", to="works.work"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Edit",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("batch", "Batch"),
                            ("rollback", "Rollback"),
                            ("revert", "Revert"),
                            ("finalize", "Finalize"),
                        ],
                        max_length=10,
                    ),
                ),
                ("actor", models.CharField(max_length=200)),
                ("summary", models.TextField()),
                ("paths", models.JSONField(blank=True, default=list)),
                (
                    "to",
                    models.PositiveIntegerField(
                        blank=True, help_text="The revision that a rollback returns to.", null=True
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("applied", "Applied"), ("refused", "Refused")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                (
                    "base_sha",
                    models.CharField(blank=True, help_text="The Work's base when this was applied.", max_length=64),
                ),
                ("commit", models.CharField(blank=True, max_length=64)),
                (
                    "work",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="edits", to="works.work"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("design", "Design choice"),
                            ("review", "Review demand"),
                            ("sent_back", "Sent back"),
                            ("question", "Question"),
                            ("message", "Message"),
                            ("replacement", "Replacement"),
                            ("failover", "Failover"),
                            ("retry", "Retry"),
                            ("acceptance", "Acceptance"),
                            ("accepted_gap", "Accepted gap"),
                            ("dependency", "Dependency"),
                            ("evidence", "Evidence"),
                            ("outside_change", "Outside change"),
                        ],
                        max_length=20,
                    ),
                ),
                ("text", models.TextField()),
                ("actor", models.CharField(max_length=200)),
                ("data", models.JSONField(blank=True, default=dict)),
                (
                    "attempt",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="works.attempt",
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="works.work"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CheckRun",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("job_id", models.CharField(db_index=True, max_length=12)),
                ("name", models.CharField(max_length=100)),
                ("command", models.TextField()),
                (
                    "stage",
                    models.CharField(
                        blank=True, help_text="Empty for a command that was run on demand.", max_length=20
                    ),
                ),
                ("revision", models.CharField(max_length=64)),
                (
                    "tree",
                    models.CharField(blank=True, help_text="Set only if it ran in a clean worktree.", max_length=64),
                ),
                (
                    "candidate_of",
                    models.CharField(
                        blank=True, help_text="For a merge candidate, the head it is from.", max_length=64
                    ),
                ),
                (
                    "fingerprint",
                    models.CharField(help_text="A digest of the environment that it ran in.", max_length=64),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("timed_out", "Timed Out"),
                        ],
                        default="running",
                        max_length=20,
                    ),
                ),
                ("exit_code", models.IntegerField(blank=True, null=True)),
                ("detail", models.TextField(blank=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "log",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="works.artifactref",
                    ),
                ),
                (
                    "reused_from",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="works.checkrun",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="check_runs", to="works.project"
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="check_runs",
                        to="works.work",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Binding",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=works.models.base.new_id,
                        editable=False,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("planner", "Planner"),
                            ("executor", "Executor"),
                            ("reviewer", "Reviewer"),
                            ("explorer", "Explorer"),
                        ],
                        max_length=20,
                    ),
                ),
                ("profile", models.CharField(max_length=100)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("fallbacks", models.JSONField(blank=True, default=list)),
                ("changed_by", models.CharField(max_length=200)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("why", models.TextField(blank=True)),
                (
                    "work",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="bindings", to="works.work"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="attempt",
            name="work",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="attempts", to="works.work"
            ),
        ),
        migrations.AddField(
            model_name="artifactref",
            name="work",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="artifacts",
                to="works.work",
            ),
        ),
        migrations.AddIndex(
            model_name="work",
            index=models.Index(fields=["created_at"], name="works_work_created_f939f5_idx"),
        ),
        migrations.AddIndex(
            model_name="work",
            index=models.Index(fields=["status", "created_at"], name="works_work_status_7e0d5e_idx"),
        ),
        migrations.AddIndex(
            model_name="work",
            index=models.Index(fields=["project", "created_at"], name="works_work_project_d43144_idx"),
        ),
        migrations.AddIndex(
            model_name="ledgerentry",
            index=models.Index(fields=["entity_id"], name="works_ledge_entity__84d99f_idx"),
        ),
        migrations.AddConstraint(
            model_name="edit",
            constraint=models.UniqueConstraint(fields=("work", "number"), name="edits_are_numbered"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(fields=("work", "number"), name="decisions_are_numbered"),
        ),
        migrations.AddIndex(
            model_name="checkrun",
            index=models.Index(fields=["tree"], name="works_check_tree_859a83_idx"),
        ),
        migrations.AddIndex(
            model_name="checkrun",
            index=models.Index(fields=["project", "created_at"], name="works_check_project_db9fa0_idx"),
        ),
        migrations.AddConstraint(
            model_name="binding",
            constraint=models.UniqueConstraint(fields=("work", "role"), name="one_binding_per_role"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("work", "number"), name="attempts_are_numbered"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "running")), fields=("work",), name="one_running_attempt"
            ),
        ),
    ]
