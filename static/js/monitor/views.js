// Puts the monitor's views on the page.
import { mountCellPanel } from "./cell_panel.js";
import { mountChat } from "./chat.js";
import { mountMeter } from "./meter.js";
import { mountScrubber } from "./scrubber.js";
import { mountTabs } from "./tabs.js";

export function start(app) {
  const part = (id) => document.getElementById(id);
  mountChat(part("conversation"), app);
  mountMeter(part("meter"), app);
  mountTabs(part("tabs"), part("panels"), part("chat"), app);
  mountCellPanel(part("cell-panel"), app);
  mountScrubber(part("scrubber"), app);
}
