// What every page runs.

import "./attention.js";
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./widgets.js";
