// `/inspect` runs our program on this session, and moves Claude Code into the copy that the program names.
import { program } from "./program.js"

const DESCRIPTION = "Open this session in Transcript Inspector, or fit it to a size such as 50%"

export function register(on) {
  on("session.start", async ($, event, next) => {
    await $.command.register({ name: "inspect", description: DESCRIPTION, argumentHint: "[size]", isTerminalOnly: true })
    return next(event)
  })
}
