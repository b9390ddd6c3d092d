"""Edits, blocks, the clipboard and layout, on random graphs and without a window."""

import json
import random
from itertools import combinations, pairwise

import numpy as np
import pytest

from layerloom import layers
from layerloom.errors import Refusal
from layerloom.layers import Add, Dense, Dropout, Input, Output
from layerloom.network import blocks, clipboard, edits, layout, library, repairs
from layerloom.network.build import Built, weights_that_fit
from layerloom.network.layout import HEIGHT, WIDTH
from layerloom.network.model import Block, BlockInput, BlockOutput, Network
from layerloom.network.routing import Router
from layerloom.network.sketch import Sketch, chain
from layerloom.network.wiring import Port, in_order, is_end, wires
from tests.editor.desk import trunk, wiring
from tests.networks import random_network, random_weights

SEEDS = range(25)


def computation(network):
    """What the network computes, whatever its names, blocks and layout."""

    def describe(tensor):
        return hash((type(tensor.op), tensor.shape, *map(describe, tensor.inputs)))

    return describe(Built(network).graph.output)


def ids(network, *names):
    return [node.id for node in network.nodes if node.name in names]


def assert_sound(network):
    everyone = [node.id for _, node in blocks.walk(network)]
    assert len(everyone) == len(set(everyone))
    assert not any("loop" in str(report.fault) for report in Built(network).reports.values())
    assert Network.model_validate_json(network.model_dump_json()) == network


def assert_apart(network):
    for a, b in combinations(network.nodes, 2):
        assert abs(a.x - b.x) >= WIDTH or abs(a.y - b.y) >= HEIGHT


def residual():
    sketch = Sketch()
    sketch.add(Input())
    skip = sketch.add(Dense(units=8))
    sketch.add(Dense(units=8))
    sketch.add(Add(), skip, sketch.add(Dense(units=8)))
    sketch.add(Output())
    return sketch.network()


@pytest.mark.parametrize("seed", SEEDS)
def test_tidy_moves_nodes_apart_at_every_depth_and_changes_nothing_else(seed):
    network = random_network(seed)
    tidied = layout.tidy(network)
    assert computation(tidied) == computation(network)
    assert layout.tidy(tidied) == tidied
    for path in {path for path, _ in blocks.walk(tidied)}:
        assert_apart(blocks.level_at(tidied, path))
        assert layout.is_tidy(blocks.level_at(tidied, path))


@pytest.mark.parametrize("seed", SEEDS)
def test_wires_that_go_round_cross_no_node_and_share_no_stretch(seed):
    network = layout.tidy(random_network(seed))
    corners = {node.id: (node.x, node.y) for node in network.nodes}
    router, stretches = Router(corners.values()), []
    for port, source in wires(network).items():
        ports = network.node(port.node).layer.ports
        route = router.route(corners[source], corners[port.node], port.number, ports)
        if len(route) > 2:
            stretches.append((route[2][1], *sorted((route[2][0], route[3][0]))))
            for a, b in pairwise(route):
                (left, right), (top, bottom) = sorted((a[0], b[0])), sorted((a[1], b[1]))
                assert not any(
                    left - WIDTH < x < right and top - HEIGHT < y < bottom
                    for x, y in corners.values()
                )
    for a, b in combinations(stretches, 2):
        assert a[0] != b[0] or a[2] <= b[1] or b[2] <= a[1]


@pytest.mark.parametrize("length", range(3, 13))
def test_a_short_chain_wraps_to_fit_a_small_canvas(length):
    network = layout.tidy(chain([Input(), *[Dense()] * (length - 2), Output()]))
    assert max(node.x for node in network.nodes) + WIDTH <= layout.ROOM[0]
    assert max(node.y for node in network.nodes) + HEIGHT <= layout.ROOM[1]
    assert sorted(network.nodes, key=lambda node: (node.y, node.x)) == list(network.nodes)


def test_a_line_does_not_break_in_the_midst_of_three_branches():
    sketch = Sketch()
    sketch.add(Input())
    fork = sketch.add(Dense())
    first, second, third = (sketch.add(Dense(), fork) for _ in range(3))
    sketch.add(Add(), first, sketch.add(Dense(), second))
    sketch.add(Add(), sketch.network().nodes[-1].id, third)
    sketch.add(Dense())
    sketch.add(Output())
    network = layout.tidy(sketch.network())
    assert network.node(*ids(network, "add_1")).x > network.node(first).x


def test_a_loop_from_a_damaged_file_can_be_laid_out_and_broken():
    network = chain([Input(), Dense(), Dense(), Output()])
    first, second = ids(network, "dense_1", "dense_2")
    looped = edits.rewire(network, {Port(first, 0): second})
    assert_apart(layout.tidy(looped))
    assert_sound(edits.delete(looped, [first, second]))
    assert_sound(edits.connect(looped, *ids(network, "input"), Port(first, 0)))


@pytest.mark.parametrize("seed", SEEDS)
def test_inserting_then_deleting_restores_the_wiring(seed):
    network = random_network(seed)
    for port in wires(network):
        node = edits.new_node(network, Dropout())
        inserted = edits.insert(edits.add(network, [node]), [node.id], port)
        assert inserted.node(port.node).inputs[port.number] == node.id
        assert edits.delete(inserted, [node.id]) == network


def test_deleting_a_merge_keeps_the_long_branch():
    network = residual()
    healed = edits.delete(network, ids(network, "add_1"))
    assert trunk(healed) == ["input", "dense_1", "dense_2", "dense_3", "output"]


@pytest.mark.parametrize("seed", range(8))
def test_valid_ports_are_exactly_those_that_make_no_loop(seed):
    network = random_network(seed)
    for source in network.nodes[:-1]:
        valid = edits.valid_ports(network, source.id)
        for port in wires(network):
            built = Built(edits.rewire(network, {port: source.id}))
            assert (port in valid) == ("loop" not in built.problem)
            assert (port in valid) == (source.id in edits.valid_sources(network, port))
            if port not in valid:
                with pytest.raises(Refusal, match="loop"):
                    edits.connect(network, source.id, port)


@pytest.mark.parametrize("seed", SEEDS)
def test_grouping_and_ungrouping_keep_the_computation_and_the_weights(seed):
    network, weights = random_network(seed), random_weights(random_network(seed))
    middle = [node.id for node in in_order(network) if not is_end(node)]
    accepted = 0
    for start, stop in combinations(range(len(middle) + 1), 2):
        try:
            grouped, block = blocks.group(network, middle[start:stop])
        except Refusal:
            continue
        accepted += 1
        freed, _ = blocks.ungroup(grouped, block)
        for edited in (grouped, freed):
            assert computation(edited) == computation(network)
            kept = weights_that_fit(Built(network), weights, Built(edited))
            assert sorted(map(id, kept.values())) == sorted(map(id, weights.values()))
        assert wires(freed) == wires(network)
    assert accepted >= 2


def test_a_selection_with_two_ways_in_or_a_gap_is_not_grouped():
    network = residual()
    for names in (("dense_3", "add_1"), ("dense_1", "dense_3"), ("input",)):
        with pytest.raises(Refusal, match="Select"):
            blocks.group(network, ids(network, *names))


def test_ungrouping_unrolls_repeats_and_keeps_layers_frozen():
    inside = chain([BlockInput(), Dense(units=4), Dropout(), BlockOutput()])
    network = chain([Input(), Block(network=inside, repeat=3, frozen=True), Output()])
    freed, new = blocks.ungroup(network, network.nodes[1].id)
    assert_sound(freed)
    assert len(new) == 6
    assert computation(freed) == computation(network)
    assert all(node.layer.frozen for node in freed.nodes if isinstance(node.layer, Dense))
    weights = random_weights(network)
    kept = weights_that_fit(Built(network), weights, Built(freed))
    assert np.array_equal(kept["dense_1.weight"], weights["block_1.1.dense_1.weight"])


@pytest.mark.parametrize("seed", range(12))
def test_a_walk_of_edits_at_any_depth_leaves_a_sound_network(seed):
    choose, whole = random.Random(seed), layout.tidy(random_network(seed))
    for _ in range(40):
        path = choose.choice(list(blocks.walk(whole)))[0]
        level = blocks.level_at(whole, path)
        middle = [node.id for node in level.nodes if not is_end(node)]
        some = choose.sample(middle, min(len(middle), choose.randint(1, 3)))
        ports = [Port(node.id, n) for node in level.nodes for n in range(node.layer.ports)]
        piece = clipboard.from_text(clipboard.to_text(clipboard.piece_of(level, some)))
        try:
            match choose.randrange(6) if some else 0:
                case 0:
                    level = edits.connect(
                        level, choose.choice(level.nodes).id, choose.choice(ports)
                    )
                case 1:
                    level = edits.delete(level, some)
                case 2:
                    level = clipboard.paste(level, clipboard.fit_to_join(piece, whole), (0, 0))
                case 3:
                    level = blocks.group(level, some)[0]
                case 4:
                    level = blocks.ungroup(level, some[0])[0]
                case 5:
                    level = edits.insert(level, some, choose.choice(ports))
        except Refusal:
            continue
        whole = blocks.with_level(whole, path, layout.tidy_level(level))
        assert_sound(whole)


def test_a_copy_gets_new_ids_and_names_but_a_cut_keeps_its_own():
    network = layout.tidy(residual())
    chosen = ids(network, "dense_2", "dense_3")
    piece = clipboard.from_text(clipboard.to_text(clipboard.piece_of(network, chosen)))
    pasted = clipboard.paste(network, clipboard.fit_to_join(piece, network), (0, 0))
    assert_sound(pasted)
    assert_apart(pasted)
    assert (wiring(pasted)["dense_4"], wiring(pasted)["dense_5"]) == ([None], ["dense_4"])
    moved = clipboard.fit_to_join(piece, edits.delete(network, chosen))
    assert [node.id for node in moved.nodes] == chosen


GOOD_TEXT = clipboard.to_text(clipboard.piece_for(Dense()))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a,b\n1,2",
        GOOD_TEXT[:-9],
        GOOD_TEXT.replace("Dense", "Quantum"),
        GOOD_TEXT.replace('"units": 32', '"units": -1'),
        json.dumps([clipboard.KEY]),
        f'{{"{clipboard.KEY}": ' + "[" * 100_000,
        GOOD_TEXT + " " * clipboard.LONGEST_TEXT,
    ],
    ids=range(8),
)
def test_other_text_is_not_pasted(text):
    with pytest.raises(Refusal):
        clipboard.from_text(text)


def test_kept_blocks_never_replace_each_other_and_a_damaged_one_is_skipped():
    network = residual()
    for name in ("dense_2", "dense_2", "dense_3"):
        grouped, block = blocks.group(network, ids(network, name))
        library.keep(grouped.node(block).changed(name="../Größe".replace(".", "")))
    library.keep(grouped.node(block).changed(name="again"))
    library.keep(grouped.node(block).changed(name="again"))
    (library.folder() / "torn.json").write_bytes(b"\xff{")
    names = [node.name for node in library.kept_blocks().values()]
    assert names == ["/Größe", "/Größe_2", "/Größe_3", "again"]


def mismatched():
    network = residual()
    node = network.node(*ids(network, "dense_3"))
    return edits.replace(network, node.changed(layer=Dense(units=5)))


def around(layer, shape):
    return chain([Input(shape=shape), layer, layers.Flatten(), Output()])


@pytest.mark.parametrize(
    ("network", "label"),
    [
        (chain([Input(shape=(4, 4, 1)), Output()]), "Insert Flatten"),
        (around(layers.Conv2D(), (8, 8)), "Insert Reshape"),
        (around(layers.Conv2D(kernel_size=5, padding="valid"), (3, 3, 1)), "Set padding to same"),
        (around(layers.MultiHeadAttention(heads=4), (5, 6)), "Set heads to 3"),
        (around(layers.MaxPool2D(size=4), (3, 3, 1)), "Remove this layer"),
        (mismatched(), "Insert Dense to match"),
    ],
)
def test_a_repair_makes_the_network_sound(network, label):
    network, reports = layout.tidy(network), Built(network).reports
    (node,) = (node for node in network.nodes if reports[node.id].fault)
    repair = repairs.repair_for(network, node, reports)
    assert repair.label == label
    assert Built(repair.network).problem == ""
    assert_apart(repair.network)
