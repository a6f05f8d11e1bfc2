// Print the windows in pi's catalogue of models, for inspector/formats/agents/pi/windows.json.
//
// usage: node pi_windows.mjs OLDER/models.generated.js NEWER/models.generated.js > windows.json
// The files are in the `dist` folder of pi's `pi-ai` package. Where two list a model, the later one counts.
import { pathToFileURL } from "node:url";

const windows = {};
for (const path of process.argv.slice(2)) {
  const { MODELS } = await import(pathToFileURL(path));
  for (const [provider, models] of Object.entries(MODELS)) {
    for (const model of Object.values(models)) (windows[provider] ??= {})[model.id] = model.contextWindow;
  }
}
const lines = Object.keys(windows).sort().map((name) => `${JSON.stringify(name)}: ${JSON.stringify(windows[name])}`);
console.log(`{\n${lines.join(",\n")}\n}`);
