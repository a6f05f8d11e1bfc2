// `/inspect` runs our program on this session, and moves pi into the copy that the program names.
import { program } from "./program.js"

export default function (pi) {}
