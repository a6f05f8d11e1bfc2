// Runs the user's policy before pi would write its summary. Our program does all the planning.
import { policy, program } from "./program.js"

const PATIENCE_MS = 30000

export default function (pi) {
  const thresholds = new Map() // Our program's answer for each window.
  let isAside = false // The policy could not run in this turn, so it waits for the end or for pi's own threshold.

  async function ask(job, request) {
    // An older pi has no package of this name, and would not start at all if the import stood at the top.
    const { VERSION } = await import("@earendil-works/pi-coding-agent")
    const [command, ...start] = program
    const asked = JSON.stringify({ ...request, version: VERSION })
    const run = await pi.exec(command, [...start, "run-policy", job, "pi", policy, asked], { timeout: PATIENCE_MS })
    if (run.killed) throw new Error("It took too long.")
    if (run.code !== 0) throw new Error(run.stderr.trim().split("\n").at(-1))
    return JSON.parse(run.stdout)
  }

  pi.on("turn_end", async (event, ctx) => {
    const { tokens, contextWindow: window } = ctx.getContextUsage() ?? {}
    const file = ctx.sessionManager.getSessionFile()
    const isMidTurn = event.toolResults.length > 0
    // Entries that another extension has just proposed are not in the file that we plan on.
    if (!tokens || !file || event.outcome !== "completed" || event.entries.length) return
    try {
      if (!thresholds.has(window)) {
        thresholds.set(window, { threshold: Infinity })
        thresholds.set(window, await ask("threshold", { window }))
      }
      const { threshold, usual } = thresholds.get(window)
      isAside &&= isMidTurn
      if (tokens < threshold || (isAside && tokens < usual)) return
      const answer = await ask("compact", { file, window, leaf: ctx.sessionManager.getLeafId() })
      isAside = false
      ctx.ui.notify(answer.message, "info")
      return { entries: answer.entries }
    } catch (error) {
      isAside = isMidTurn
      ctx.ui.notify(`Your compaction policy did not run. ${error.message}`, "warning")
    }
  })
}
