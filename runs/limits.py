"""The stated limits on what one agent or command can make us hold."""

MIB = 1 << 20

ACP_LINE_BYTES = 16 * MIB
EVENT_LOG_BYTES = 512 * MIB
COMMAND_LOG_BYTES = 100 * MIB
PATCH_ARTIFACT_BYTES = 10 * MIB
TURN_TEXT_CHARACTERS = 1_000_000
TOOL_OUTPUT_CHARACTERS = 32_000
APPROVAL_CHARACTERS = 1_000_000
PENDING_APPROVALS = 50
# Of the files that a Work changes, those that are compared with other Works'.
CHANGED_PATHS = 1000
LEAST_FREE_DISK_BYTES = 1024 * MIB
