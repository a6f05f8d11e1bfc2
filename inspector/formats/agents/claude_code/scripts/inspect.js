// `/inspect` runs our program on this session, and moves Claude Code into the copy that the program names.
import { program } from "./program.js"

const DESCRIPTION = "Open this session in Transcript Inspector, or fit it to a size such as 50%"
const CANNOT_START =
  "Transcript Inspector cannot start. If it was moved or uninstalled, install it and run " +
  "`transcript-inspector connect claude-code`, or delete skills/transcript-inspector in Claude Code's folder."
const TOO_OLD = "This version of Claude Code lacks what /inspect needs. Update Claude Code."
let isRunning = false

// Return the program's answer. Unlike `run`, `spawn` waits for as long as the window is open.
async function ask($, session, size) {
  const output = { stdout: "", stderr: "" }
  const child = $.process.spawn({ argv: [...program, "inspect", "--json", `--size=${size}`, "--", session] })
  try {
    for await (const { stream, text } of child) output[stream] += text
    return JSON.parse(output.stdout)
  } catch (error) {
    return { message: `${CANNOT_START} (${output.stderr.trim().split("\n").pop() || error.message})` }
  }
}

// Move from the session into its copy. Return why that was not done, or nothing.
async function move($, session, copy) {
  const { transcriptPath, state } = await $.session.info()
  if (transcriptPath !== session) return "Claude Code is in another session by now."
  if (state && state.status !== "idle") return "Claude Code is in the middle of something."
  try {
    return (await $.session.load({ id: copy.match(/([^/\\]+)\.jsonl$/)[1] })).skip
  } catch (error) {
    return error instanceof TypeError ? TOO_OLD : error.message
  }
}

async function inspect($, size) {
  try {
    $.ui.status(size ? "Fitting the session…" : "The window is open. Save and resume there to carry on in the copy.")
    const { transcriptPath } = await $.session.info()
    if (!transcriptPath) return $.ui.log("This session has no file on this computer, so there is nothing to inspect.")
    const answer = await ask($, transcriptPath, size)
    if (!answer.saved_to) return answer.message.split("\n").forEach(line => $.ui.log(line))
    const obstacle = await move($, transcriptPath, answer.saved_to)
    if (!obstacle) return $.ui.log(`${answer.message} You are now in it.`)
    $.ui.log(`Nothing was switched, and nothing is lost. ${obstacle}`)
    $.ui.log(`Your edits are in a copy that lacks whatever was said since: ${answer.switch ?? answer.saved_to}`)
  } catch (error) {
    $.ui.log(error instanceof TypeError ? TOO_OLD : error.message)
  } finally {
    isRunning = false
    $.ui.status(undefined)
  }
}

export function register(on) {
  on("session.start", async ($, event, next) => {
    await $.command.register({ name: "inspect", description: DESCRIPTION, argumentHint: "[size]", isTerminalOnly: true })
    return next(event)
  })
  on("command.run", { command: "inspect" }, async ($, event) => {
    if (isRunning) return { text: "The last /inspect has not ended yet.", isTextDisplayOnly: true }
    isRunning = true
    // Claude Code changes sessions only once the command has ended.
    $.clock.after(200, () => inspect($, event.args.trim()))
    return { text: "Starting Transcript Inspector…", isTextDisplayOnly: true }
  })
}
