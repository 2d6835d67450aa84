import django.db.models.deletion
import django.utils.timezone
import works.models.base
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("runs", "0001_initial"),
        ("works", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Schedule",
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
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("watch_checks", "Watch the checks, and repair"),
                            ("scan", "Scan with an Explorer"),
                            ("template", "Run the same Work"),
                        ],
                        max_length=20,
                    ),
                ),
                ("trigger", models.JSONField()),
                (
                    "work",
                    models.JSONField(blank=True, default=dict, help_text="The fields of the Works that it makes."),
                ),
                ("policy", models.JSONField()),
                ("shadow", models.BooleanField(default=True, help_text="It only records what it would have done.")),
                ("created_by", models.CharField(max_length=200)),
                (
                    "rewritten_at",
                    models.DateTimeField(
                        blank=True, help_text="When its `work` or its grants last changed.", null=True
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("active", "Active"), ("paused", "Paused"), ("removed", "Removed")],
                        default="active",
                        max_length=20,
                    ),
                ),
                ("pause_reason", models.TextField(blank=True, help_text="Set if it paused itself.")),
                ("paused_at", models.DateTimeField(blank=True, null=True)),
                (
                    "next_at",
                    models.DateTimeField(
                        blank=True, help_text="The first window that has no Occurrence yet.", null=True
                    ),
                ),
                (
                    "seen_revision",
                    models.CharField(blank=True, help_text="The last commit that triggered it.", max_length=64),
                ),
                ("failures", models.PositiveIntegerField(default=0, help_text="Failed Occurrences in a row.")),
                (
                    "not_before",
                    models.DateTimeField(blank=True, help_text="The end of its backoff or cooldown.", null=True),
                ),
                (
                    "budget",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="schedule", to="works.budget"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="schedules", to="works.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Occurrence",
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
                ("window", models.DateTimeField(help_text="When it was due.")),
                (
                    "windows",
                    models.PositiveIntegerField(
                        default=1, help_text="Above 1, it stands for a long run of missed ones."
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("window", "On time"),
                            ("catch_up", "Catching up"),
                            ("commit", "New commit"),
                            ("person", "Run now"),
                            ("finding", "A confirmed Finding"),
                        ],
                        max_length=20,
                    ),
                ),
                ("shadow", models.BooleanField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("done", "Done"),
                            ("skipped", "Skipped"),
                            ("missed", "Missed"),
                            ("failed", "Failed"),
                        ],
                        default="running",
                        max_length=20,
                    ),
                ),
                ("revision", models.CharField(blank=True, help_text="The commit that it looked at.", max_length=64)),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("nothing_to_do", "Nothing to do"),
                            ("continue_existing_work", "Leave it to the open Work"),
                            ("retry_infrastructure_failure", "Try again"),
                            ("create_bug_work", "Start a repair"),
                            ("create_candidate", "Scan for Findings"),
                            ("run_template", "Start the Work"),
                            ("release_ready", "Ready to release"),
                            ("human_attention_required", "Needs you"),
                        ],
                        max_length=40,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="What it is about. One key has one open Work.", max_length=200
                    ),
                ),
                (
                    "follows_work",
                    models.BooleanField(default=False, help_text="It started or resumed its Work, and ends with it."),
                ),
                ("outcome", models.TextField(blank=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "evidence",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="works.checkrun",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        help_text="Runs its checks.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.job",
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="occurrences",
                        to="works.work",
                    ),
                ),
                (
                    "schedule",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="occurrences", to="schedules.schedule"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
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
                ("key", models.CharField(help_text="A digest of its path and its words.", max_length=64)),
                ("text", models.TextField()),
                ("path", models.TextField(blank=True)),
                ("line", models.PositiveBigIntegerField(blank=True, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("candidate", "Candidate"), ("promoted", "Promoted"), ("dismissed", "Dismissed")],
                        default="candidate",
                        max_length=20,
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=200)),
                ("reason", models.TextField(blank=True)),
                (
                    "evidence",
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
                        on_delete=django.db.models.deletion.PROTECT, related_name="findings", to="works.project"
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="works.work",
                    ),
                ),
                ("sightings", models.ManyToManyField(related_name="findings", to="schedules.occurrence")),
                (
                    "schedule",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="findings", to="schedules.schedule"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="occurrence",
            index=models.Index(fields=["key", "created_at"], name="schedules_o_key_3236f0_idx"),
        ),
        migrations.AddIndex(
            model_name="occurrence",
            index=models.Index(fields=["schedule", "created_at"], name="schedules_o_schedul_c81997_idx"),
        ),
        migrations.AddConstraint(
            model_name="occurrence",
            constraint=models.UniqueConstraint(
                fields=("schedule", "window", "cause"), name="one_occurrence_per_window"
            ),
        ),
        migrations.AddConstraint(
            model_name="occurrence",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "running")), fields=("schedule",), name="one_running_occurrence"
            ),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_finding_per_key"),
        ),
    ]
