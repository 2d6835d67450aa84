// What every page runs.

import "./attaching.js";
import "./attention.js";
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./widgets.js";
