// Runs the user's policy in place of Claude Code's summary. Our program does all the planning.
import { policy, program } from "./program.js"

const PATIENCE_MS = 30000
const armings = new Map() // Our program's answer for each window: a threshold, and the variables that set it.
let armed // While Claude Code compacts at our threshold: that threshold, our values of the variables, and the user's own.
let isUnanswered = false // The newest request of this turn got no reply, as when the provider refuses it as too long.
const betweenSteps = new Set() // The subagents that Claude Code is about to measure against its threshold.

async function ask($, job, request) {
  const stdin = JSON.stringify({ ...request, version: (await $.session.version()).base })
  const run = await $.process.run([...program, "run-policy", job, "claude-code", policy], { stdin, timeoutMs: PATIENCE_MS })
  if (run.exitCode !== 0) throw new Error(run.stderr.trim().split("\n").at(-1))
  return JSON.parse(run.stdout)
}

// A plugin may only name a variable by a literal.
async function setVariables($, values) {
  await $.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", values.CLAUDE_CODE_AUTO_COMPACT_WINDOW)
  await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", values.CLAUDE_AUTOCOMPACT_PCT_OVERRIDE)
}

async function arm($) {
  isUnanswered = false
  const { window } = (await $.session.usage()).context
  if (!armings.has(window)) {
    armings.set(window, await ask($, "threshold", { window }).catch(error => void $.ui.log(notRun(error))))
  }
  const arming = armings.get(window)
  if (!arming) return disarm($)
  const own = armed?.own ?? {
    CLAUDE_CODE_AUTO_COMPACT_WINDOW: await $.env.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"),
    CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"),
  }
  armed = { threshold: arming.threshold, ours: arming.variables, own }
  await chooseVariables($)
}

// The variables hold for the whole process. A subagent must keep the user's threshold, as it gets a summary and no policy.
async function chooseVariables($) {
  if (armed) await setVariables($, betweenSteps.size ? armed.own : armed.ours)
}

async function noteSubagent($, agentId, isBetweenSteps) {
  if (isBetweenSteps) betweenSteps.add(agentId)
  else betweenSteps.delete(agentId)
  await chooseVariables($)
}

async function disarm($) {
  if (armed) await setVariables($, armed.own)
  armed = undefined
}

function notRun(error) {
  return `Your compaction policy did not run. ${error.message}`
}

// Until the next turn, Claude Code goes back to its own threshold. Its summary runs now only if that is reached too.
async function stepAside($, event, next, error) {
  $.ui.log(notRun(error))
  const threshold = event.trigger === "auto" && armed?.threshold
  if (!threshold || isUnanswered) return next(event)
  await disarm($)
  const { totalTokens, autoCompactThreshold } = (await $.session.usage({ breakdown: "summary" })).context.breakdown
  // Well below our threshold, something else must have caused this compaction.
  const isOnlyOurs = totalTokens > 0.8 * threshold && totalTokens < autoCompactThreshold
  return isOnlyOurs ? { skip: notRun(error) } : next(event)
}

export function register(on) {
  // A turn waits for the first of these hooks. The second is for a turn that no prompt starts.
  on("prompt.submit", async ($, event, next) => {
    await arm($)
    return next(event)
  })
  on("turn.start", async ($, event, next) => {
    await (event.agentId ? noteSubagent($, event.agentId, true) : arm($))
    return next(event)
  })
  on("turn.step", async function* ($, event, next) {
    if (event.agentId) await noteSubagent($, event.agentId, false)
    else isUnanswered = true
    const response = yield* next(event)
    if (event.agentId) await noteSubagent($, event.agentId, true)
    else isUnanswered = response.stopReason === null
    return response
  })
  on("turn.complete", async ($, event, next) => {
    if (event.agentId) await noteSubagent($, event.agentId, false)
    return next(event)
  })
  on("session.compact", async ($, event, next) => {
    if (event.agentId || event.instructions) return next(event)
    if (event.trigger === "precompute") return armed ? { skip: "The policy needs no summary." } : next(event)
    try {
      const held = new Map(event.messages.map(message => [message.handle, message]))
      const [{ transcriptPath }, { context }] = [await $.session.info(), await $.session.usage()]
      const answer = await ask($, "compact", { file: transcriptPath, window: context.window, handles: [...held.keys()] })
      $.ui.log(answer.message)
      return { messages: answer.messages.map(message => held.get(message.handle) ?? message) }
    } catch (error) {
      return stepAside($, event, next, error)
    }
  })
}
