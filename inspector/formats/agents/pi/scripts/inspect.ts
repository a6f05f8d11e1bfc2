// `/inspect` runs our program on this session, and moves pi into the copy that the program names.
import { program } from "./program.js"

const DESCRIPTION = "Open this session in Transcript Inspector, or fit it to a size such as 50%"
const CANNOT_START =
  "Transcript Inspector cannot start. If it was moved or uninstalled, install it and run " +
  "`transcript-inspector connect pi`, or delete extensions/transcript-inspector in pi's folder."
const STATUS = "transcript-inspector"
let isRunning = false

// Return the program's answer, however long the window is open.
async function ask(pi, session, size, window) {
  const [executable, ...rest] = program
  const options = ["--json", `--size=${size}`, ...(Number.isInteger(window) ? [`--window=${window}`] : [])]
  const run = await pi.exec(executable, [...rest, "inspect", ...options, "--", session])
  try {
    return JSON.parse(run.stdout)
  } catch {
    return { message: `${CANNOT_START} (${run.stderr.trim().split("\n").pop() || `status ${run.code}`})` }
  }
}

async function inspect(pi, context, size) {
  const { ui, sessionManager } = context
  await context.waitForIdle()
  const session = sessionManager.getSessionFile()
  if (!session) return ui.notify("This session is not being saved, so there is nothing to inspect.", "info")
  ui.setStatus(STATUS, size ? "Fitting the session…" : "The window is open. Save and resume there to carry on in the copy.")
  const answer = await ask(pi, session, size, context.model?.contextWindow)
  ui.setStatus(STATUS, undefined)
  if (!answer.saved_to) return ui.notify(answer.message, "info")
  if (isIdleIn(context, session)) {
    // After a switch pi allows only the new context, and its own notice replaces any that came before it.
    let moved = context
    const { cancelled } = await context.switchSession(answer.saved_to, { withSession: async fresh => (moved = fresh) })
    if (!cancelled) return moved.ui.notify(`${answer.message} You are now in it.`, "info")
  }
  ui.notify(
    "Nothing was switched, as pi has gone on meanwhile, and nothing is lost. " +
      `Your edits are in a copy that lacks whatever was said since: ${answer.saved_to}`,
    "warning",
  )
}

function isIdleIn(context, session) {
  try {
    return context.isIdle() && context.sessionManager.getSessionFile() === session
  } catch {
    return false // pi refuses the context of a session that it has left.
  }
}

export default function (pi) {
  pi.registerCommand("inspect", {
    description: DESCRIPTION,
    handler: async (size, context) => {
      if (!context.switchSession) return context.ui.notify("This version of pi lacks what /inspect needs. Update pi.", "error")
      if (isRunning) return context.ui.notify("The last /inspect has not ended yet.", "info")
      isRunning = true
      const { ui } = context
      const work = inspect(pi, context, size.trim())
        .catch(error => ui.notify(`/inspect failed: ${error.message}`, "error"))
        .finally(() => (isRunning = false))
      // Until a command returns, pi's terminal does not act on what the user types.
      if (!context.hasUI) await work
    },
  })
}
