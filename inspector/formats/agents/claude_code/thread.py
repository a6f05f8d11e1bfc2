"""Find the conversation among a file's records: its branch, its parallel calls and its compactions."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any

from msgspec import structs
from msgspec.structs import replace

from inspector.files.json_values import mapping
from inspector.formats.agents.claude_code.lines import ClaudeNode
from inspector.formats.reading.tree import path_to
from inspector.model.message import Kind
from inspector.model.session import Problem


@dataclass
class Stretch:
    """A `Stretch` is the part of a conversation from its start, or from one compaction boundary, up to the next."""

    nodes: list[ClaudeNode]
    boundary: ClaudeNode | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    kept: list[ClaudeNode] = field(default_factory=list)
    """These earlier records stay in the context after the compaction. They are sent directly after the anchor."""
    anchor: str | None = None


class ClaudeThread:
    def __init__(self, nodes: list[ClaudeNode], load: Callable[[ClaudeNode], dict[str, Any]]) -> None:
        # Where a uuid repeats, the later line wins and the earlier keeps its place.
        self.by_id = {node.id: node for node in nodes}
        self.problems: list[Problem] = []
        self._separate_responses()
        self._detach_copies()
        self.nodes = list(self.by_id.values())
        self._load = load
        self._index = dict(zip(self.by_id, range(len(self.nodes)), strict=True))
        self._responses: dict[str, list[ClaudeNode]] = defaultdict(list)
        self._results: dict[str, list[ClaudeNode]] = defaultdict(list)
        self._attached: dict[str | None, list[ClaudeNode]] = defaultdict(list)
        self._boundaries: list[ClaudeNode] = []
        for node in self.nodes:
            if node.place is None:  # Progress reports, which can be most of a file, hold nothing to index.
                continue
            if node.subtype == "compact_boundary":
                self._boundaries.append(node)
            if node.response:
                self._responses[node.response].append(node)
            elif node.type == "attachment":
                self._attached[node.parent].append(node)
            for row in node.rows:
                if row.kind is Kind.TOOL_RESULT:
                    self._results[row.tool_id].append(node)
        self._keepers = {kept.id: boundary for boundary in self._boundaries for kept in self._kept_by(boundary)[0]}
        self._left_at: dict[str, ClaudeNode] = {}
        """This maps a boundary on a side branch to the preserved record from which the conversation went on."""
        self._seen: set[str] = set()

    def _separate_responses(self) -> None:
        """Give distinct ids to different responses that share one, as they do behind some gateways.

        A request in between, or a different input size, shows that they are different.
        """
        newest: dict[str, tuple[ClaudeNode, int]] = {}
        requests, previous, first = 0, "", None
        for node in self.by_id.values():
            given = "" if node.copy_of else node.response
            if given in newest:
                other, asked = newest[given]
                is_new = given != previous and (asked < requests or _inputs_differ(other, node))
                if is_new or other.renamed:
                    node = self.by_id[node.id] = _renamed(node, f"msg_{node.id}" if is_new else other.response)
                    first = first or node
            if given:
                newest[given] = node, requests
            elif node.type == "user" and node.rows and node.rows[0].kind is Kind.USER:
                requests += 1
            previous = given
        if first:
            fault = f"Line {first.line} has the id of an earlier response, as some gateways give every response one"
            message = f"{fault}. Claude Code merges them; a saved copy is mended."
            self.problems.append(Problem(first.line, message, "repeated_id", first.id))

    def _detach_copies(self) -> None:
        """Relink the records that the CLI wrote again after a plugin's compaction, so that they refer to no old record.

        They are written in the order sent, but a result still names its call above the boundary as its parent, and a
        reply still has the id of its original.
        """
        boundary, previous = 0, ""
        for node in self.by_id.values():
            if node.subtype == "compact_boundary":
                boundary = node.line
            elif node.copy_of and boundary:
                parent = self.by_id.get(node.parent or "")
                if parent is None or parent.line < boundary:
                    node = replace(node, parent=previous)
                self.by_id[node.id] = _renamed(node, f"{node.response}_{boundary}") if node.response else node
            previous = node.id

    def bypassed(self) -> list[ClaudeNode]:
        """Return the compaction boundaries that the conversation later went on without, which are not in force."""
        beside = (boundary for boundary in self._boundaries if boundary.id not in self._seen)
        return [boundary for boundary in beside if str(self._load(boundary).get("logicalParentUuid")) in self._seen]

    def stretches(self, last_prompt: dict[str, Any], line: int) -> list[Stretch]:
        """Return the conversation split at its compactions, oldest stretch first.

        `last_prompt` is the newest `last-prompt` record, and `line` is its line in the file.
        """
        stretches: list[Stretch] = []
        seen = self._seen
        leaf = self._leaf(last_prompt, line)
        while leaf is not None:
            chain = self._chain(leaf, seen, self.problems)
            stretch = Stretch(self._with_parallel_calls(chain, seen))
            stretches.append(stretch)
            leaf = self._read_boundary(stretch, chain[0], seen) if chain[0].subtype == "compact_boundary" else None
        return stretches[::-1]

    def _leaf(self, last_prompt: dict[str, Any], line: int) -> ClaudeNode | None:
        last = self._before(len(self.nodes))
        named = self.by_id.get(str(last_prompt.get("leafUuid")))
        if last is None or named is None:
            return last
        later = [node for node in self.nodes[self._index[named.id] :] if node.line > line]
        if any(node.subtype == "compact_boundary" for node in later):
            return last
        if last_prompt.get("explicit") is True and not later:
            return named
        history: set[str] = set()
        chain = self._chain(last, history, [])
        self._with_parallel_calls(chain, history)
        return last if named.id in history or self._index[named.id] < self._compacted_before(chain) else named

    def _compacted_before(self, chain: list[ClaudeNode]) -> int:
        return self._index[chain[0].id] if chain[0].subtype == "compact_boundary" else 0

    def _before(self, index: int) -> ClaudeNode | None:
        """Return the last record before this position that is not a progress report, as those are written late."""
        return next((self.nodes[at] for at in range(index - 1, -1, -1) if self.nodes[at].type != "progress"), None)

    def _chain(self, leaf: ClaudeNode, seen: set[str], problems: list[Problem]) -> list[ClaudeNode]:
        chain, broken = path_to(
            leaf,
            self.by_id,
            lambda node: self._before(self._index[node.id]),
            seen,
            partial(self._summary_beside, leaf, seen),
        )
        for link in broken:
            line = self.by_id[link.node].line
            if link.joined_to:
                fault = f"Line {line} {link.fault}, so it was joined to line {self.by_id[link.joined_to].line}"
                risk = "Claude Code may lose everything before it; a saved copy is mended"
                problems.append(Problem(line, f"{fault}. {risk}.", "broken_chain", link.node))
            elif link.is_loop:
                problems.append(
                    Problem(line, f"Line {line} {link.fault}, which was cut there.", "broken_chain", link.node)
                )
        return chain

    def _summary_beside(
        self, leaf: ClaudeNode, seen: set[str], parent: ClaudeNode, child: ClaudeNode
    ) -> ClaudeNode | None:
        """Return the anchor of a compaction that preserved `parent` and has to be spliced in before `child`, or None.

        The conversation can go on from a preserved record. The compaction is then on a side branch, yet in force.
        """
        boundary = self._keepers.get(parent.id)
        if boundary is None or boundary.id in seen or boundary.line > leaf.line:
            return None
        anchor = self.by_id.get(self._kept_by(boundary)[1])
        if anchor is None or anchor.id in seen or self._keepers.get(child.id) is boundary:
            return None
        self._left_at[boundary.id] = parent
        return anchor

    def _with_parallel_calls(self, chain: list[ClaudeNode], seen: set[str]) -> list[ClaudeNode]:
        """Return the chain with each response in one piece with its results, even those off the chain."""
        on_chain = {node.id for node in chain}
        placed: set[str] = set()
        ordered = []

        def usable(node: ClaudeNode) -> bool:
            return node.id not in placed and (node.id in on_chain or node.id not in seen)

        for node in chain:
            if node.type == "progress" or node.id in placed:
                continue
            group = self._response_with_results(node, usable, on_chain) if node.response else [node]
            if len(group) > 1 and self._attached:
                group += self._hook_output(group, lambda found: found.id not in on_chain and usable(found))
            ordered += group
            placed.update([member.id for member in group])
        seen.update(placed)
        return ordered

    def _response_with_results(
        self, first: ClaudeNode, usable: Callable[[ClaudeNode], bool], on_chain: set[str]
    ) -> list[ClaudeNode]:
        group: dict[str, tuple[float, ClaudeNode]] = {}
        for node in filter(usable, self._responses[first.response]):
            at = self._index[node.id]
            group[node.id] = (at, node)
            for row in node.rows:
                if row.kind is Kind.TOOL_CALL and (results := list(filter(usable, self._results.get(row.tool_id, ())))):
                    result = results[0] if len(results) == 1 else max(results, key=lambda found: found.id in on_chain)
                    # A result is sometimes written before its call.
                    group[result.id] = (max(self._index[result.id], at + 0.5), result)
        return [node for _, node in sorted(group.values(), key=itemgetter(0))]

    def _hook_output(self, group: list[ClaudeNode], is_free: Callable[[ClaudeNode], bool]) -> list[ClaudeNode]:
        """Return the attachments that hooks added to these calls and results. They are off the chain, yet are sent."""
        found: dict[str, ClaudeNode] = {}
        parents = [node for node in group if node.id in self._attached and any(row.tool_id for row in node.rows)]
        while parents:
            for node in self._attached.get(parents.pop().id, ()):
                if node.id not in found and is_free(node):
                    found[node.id] = node
                    parents.append(node)
        return sorted(found.values(), key=lambda node: node.line)

    def _read_boundary(self, stretch: Stretch, boundary: ClaudeNode, seen: set[str]) -> ClaudeNode | None:
        """Fill in what the boundary keeps, and return the last record of the stretch before it."""
        record = self._load(boundary)
        stretch.boundary, stretch.metadata = boundary, mapping(record.get("compactMetadata"))
        stretch.kept, stretch.anchor = self._kept_by(boundary)
        if (left_at := self._left_at.get(boundary.id)) and left_at.id not in seen:
            return left_at
        logical = self.by_id.get(str(record.get("logicalParentUuid")))
        # When a summary replaces the end, the logical parent is the last record kept, not the last one summarised.
        if logical is None or logical.id in seen or stretch.anchor == boundary.id:
            logical = self._before(self._index[boundary.id])
        return None if logical is None or logical.id in seen else logical

    def _kept_by(self, boundary: ClaudeNode) -> tuple[list[ClaudeNode], str]:
        """Return the records that a compaction preserves, and the uuid of the record that they are sent after."""
        metadata = mapping(self._load(boundary).get("compactMetadata"))
        listed, segment = (mapping(metadata.get(key)) for key in ("preservedMessages", "preservedSegment"))
        uuids, anchor = listed.get("uuids"), str((listed or segment).get("anchorUuid"))
        if not isinstance(uuids, list):
            return self._segment(str(segment.get("headUuid")), str(segment.get("tailUuid"))), anchor
        whole = all(str(uuid) in self.by_id for uuid in uuids)
        return [self.by_id[str(uuid)] for uuid in uuids] if whole else [], anchor

    def _segment(self, head: str, tail: str) -> list[ClaudeNode]:
        walked = []
        for node in self._ancestry(tail):
            walked.append(node)
            if node.id == head:
                return walked[::-1]
        return []

    def _ancestry(self, uuid: str | None) -> Iterator[ClaudeNode]:
        for _ in self.nodes:
            if uuid not in self.by_id:
                return
            yield self.by_id[uuid]
            uuid = self.by_id[uuid].parent


def _inputs_differ(one: ClaudeNode, other: ClaudeNode) -> bool:
    """Return whether two records report different input sizes, and so belong to different responses.

    A record that was written while its response was still streaming may have no usage yet, and differs from none.
    """
    usages = (usage for usage in (one.usage, other.usage) if usage)
    parts = ((usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens) for usage in usages)
    return len({sum(filter(None, each)) for each in parts} - {0}) > 1


def _renamed(node: ClaudeNode, response: str) -> ClaudeNode:
    rows = tuple(structs.replace(row, response=response) for row in node.rows)
    return replace(node, response=response, rows=rows, renamed=True)
