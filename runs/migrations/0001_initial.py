import django.db.models.deletion
import django.utils.timezone
import works.models.base
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("works", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Cooldown",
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
                ("account", models.TextField(unique=True)),
                ("until", models.DateTimeField()),
                ("reset_is_known", models.BooleanField()),
                ("detail", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Worker",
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
                ("host", models.CharField(max_length=255)),
                ("pid", models.PositiveIntegerField()),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Job",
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
                            ("prepare", "Prepare"),
                            ("attempt", "Attempt"),
                            ("check", "Check"),
                            ("integrate", "Integrate"),
                            ("edit", "Edit"),
                            ("command", "Command"),
                            ("release", "Release"),
                            ("cleanup", "Cleanup"),
                            ("probe", "Probe"),
                            ("install", "Install"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("arguments", models.JSONField(blank=True, default=dict)),
                ("result", models.JSONField(blank=True, null=True)),
                ("priority", models.PositiveSmallIntegerField(default=1)),
                ("not_before", models.DateTimeField(blank=True, null=True)),
                ("awaited_account", models.TextField(blank=True, help_text="The account whose cooldown it waits out.")),
                ("request_id", models.CharField(max_length=40)),
                (
                    "asked_to_end",
                    models.BooleanField(
                        default=False, help_text="An Attempt is to be parked, or another Job cancelled."
                    ),
                ),
                (
                    "token",
                    models.PositiveIntegerField(
                        default=0, help_text="The fencing token. It rises whenever the owner changes."
                    ),
                ),
                ("admitted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "started_at",
                    models.DateTimeField(blank=True, help_text="Set on a queued Job, its worker was lost.", null=True),
                ),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "attempt",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="job",
                        to="works.attempt",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="works.project",
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="works.work",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Release",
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
                ("name", models.CharField(help_text="Also the name of its tag.", max_length=100)),
                ("branch", models.CharField(help_text="The Project's target when the release began.", max_length=255)),
                ("created_by", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("freezing", "Freezing"),
                            ("checking", "Checking"),
                            ("blocked", "Blocked"),
                            ("ready", "Ready"),
                            ("released", "Released"),
                            ("abandoned", "Abandoned"),
                        ],
                        default="freezing",
                        max_length=20,
                    ),
                ),
                ("revision", models.CharField(blank=True, max_length=64)),
                ("conditions", models.JSONField(blank=True, default=list)),
                (
                    "checked",
                    models.JSONField(
                        blank=True, help_text="What the last run of its checks was for, and found.", null=True
                    ),
                ),
                (
                    "draining",
                    models.ManyToManyField(
                        blank=True, help_text="Under way when the freeze began.", related_name="+", to="works.work"
                    ),
                ),
                ("evidence", models.ManyToManyField(blank=True, related_name="+", to="works.checkrun")),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        help_text="Its latest.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.job",
                    ),
                ),
                (
                    "manifest",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="works.artifactref",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="releases", to="works.project"
                    ),
                ),
                ("required", models.ManyToManyField(blank=True, related_name="required_by", to="works.work")),
            ],
        ),
        migrations.CreateModel(
            name="ReleaseStep",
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
                    "action",
                    models.CharField(choices=[("tag", "Tag"), ("push", "Push"), ("publish", "Publish")], max_length=10),
                ),
                ("revision", models.CharField(max_length=64)),
                ("authorised_by", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("authorised", "Authorised"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="authorised",
                        max_length=20,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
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
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="steps", to="runs.release"
                    ),
                ),
            ],
            options={
                "ordering": ("created_at",),
            },
        ),
        migrations.CreateModel(
            name="Rule",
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
                ("pattern", models.TextField()),
                ("created_by", models.CharField(max_length=200)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="rules", to="works.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("resource", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("token", models.PositiveIntegerField(default=0)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="leases", to="runs.job"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="leases",
                        to="runs.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Approval",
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
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("allowed", "Allowed"),
                            ("denied", "Denied"),
                            ("expired", "Expired"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("title", models.TextField()),
                ("detail", models.TextField(blank=True, help_text="The whole command, diff or input.")),
                (
                    "patterns",
                    models.JSONField(blank=True, default=list, help_text='The rules that "always allow" would add.'),
                ),
                ("note", models.TextField(blank=True)),
                ("answered_by", models.CharField(blank=True, max_length=200)),
                ("answered_at", models.DateTimeField(blank=True, null=True)),
                ("delivered", models.BooleanField(default=False, help_text="Whether the agent got the answer.")),
                (
                    "expires_at",
                    models.DateTimeField(blank=True, help_text="When the agent stops waiting, if it does.", null=True),
                ),
                (
                    "attempt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="approvals", to="works.attempt"
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="approvals", to="works.work"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["status", "created_at"], name="runs_approv_status_8cc092_idx"),
                    models.Index(fields=["created_at"], name="runs_approv_created_077ea4_idx"),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "priority", "created_at"], name="runs_job_status_80dba0_idx"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                fields=["project", "kind", "priority", "admitted_at"], name="runs_job_project_1e0cf3_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["queued", "running"])),
                fields=("work",),
                name="one_open_job_per_work",
            ),
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["released", "abandoned"]), _negated=True),
                fields=("project",),
                name="one_open_release_per_project",
            ),
        ),
    ]
