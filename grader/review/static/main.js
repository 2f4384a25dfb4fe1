// Starts the app.

import { watchControls } from "./controls.js";
import { watchCriteria } from "./criteria.js";
import { closeEditor, isUnsaved, reopenEditor } from "./editor.js";
import { watchFiles } from "./files.js";
import { watchGroups } from "./group.js";
import { watchKeys } from "./keys.js";
import { watchLines } from "./lines.js";
import { greetMarker } from "./marker.js";
import { toast } from "./messages.js";
import { watchPresence } from "./presence.js";
import { watchUnsaved } from "./saving.js";
import { go, title } from "./screen.js";
import { watchSearch } from "./search.js";
import { inTurn } from "./turns.js";
import { pointToUnsent } from "./unsent.js";

async function followAddress() {
  try {
    await go(location.hash.slice(1) || "start", { replace: true });
  } catch (failure) {
    toast(failure.message, { bad: true });
    await go("queue", { replace: true });
  }
}

await greetMarker();
for (const watch of [watchControls, watchCriteria, watchFiles, watchGroups, watchKeys, watchLines, watchPresence, watchSearch, watchUnsaved]) {
  watch();
}
addEventListener("popstate", () => {
  if (isUnsaved()) toast(`Not saved (${title()}). You left its form without saving.`, { bad: true });
  closeEditor();
  inTurn(followAddress);
});
inTurn(async () => {
  await followAddress();
  reopenEditor();
  pointToUnsent();
});
