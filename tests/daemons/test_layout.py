"""How a config divides a machine into slots."""

import pytest

from minicondor import UserError

MACHINE = "NUM_CPUS = 8\nMEMORY = 8000\n"


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", [("Partitionable", 8, 8000)]),
        ("NUM_SLOTS = 2", [("Partitionable", 4, 4000)] * 2),
        ("SLOT_TYPE_1 = 25%\nNUM_SLOTS_TYPE_1 = 2", [("Static", 2, 2000)] * 2),
        ("SLOT_TYPE_3 = c=1, RAM = 1/8\nNUM_SLOTS_TYPE_3 = 1", [("Static", 1, 1000)]),
        (
            "SLOT_TYPE_1 = cpus=2, memory=500\nNUM_SLOTS_TYPE_1 = 1\n"
            "SLOT_TYPE_2 = auto\nNUM_SLOTS_TYPE_2 = 1\nSLOT_TYPE_2_PARTITIONABLE = true",
            [("Static", 2, 500), ("Partitionable", 6, 7500)],
        ),
    ],
)
def test_slots(simulate, config, expected):
    slots = simulate(MACHINE + config).slots()
    assert [(slot["SlotType"], slot["Cpus"], slot["Memory"]) for slot in slots] == expected


def test_a_node_can_differ_from_the_others(simulate):
    slots = simulate(nodes=2, config="node2.MEMORY = 4096").slots()
    assert {slot.name: slot["Memory"] for slot in slots} == {
        "slot1@node1": 16384,
        "slot1@node2": 4096,
    }


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("SLOT_TYPE_1 = cpus=3\nNUM_SLOTS_TYPE_1 = 3", "line 4: .* 9 Cpus, but the machine has 8"),
        ("SLOT_TYPE_1 = cpus=two\nNUM_SLOTS_TYPE_1 = 1", "line 3: .*'two'"),
        ("SLOT_TYPE_1 = 1/0\nNUM_SLOTS_TYPE_1 = 1", "line 3: .*'1/0'"),
        ("SLOT_TYPE_1 = fpgas=1\nNUM_SLOTS_TYPE_1 = 1", "line 3: .*'fpgas'"),
        ("NUM_SLOTS = 1000000000", "line 3: .* but the machine has 8"),
        ("SLOT1_START = two words", "line 3: SLOT1_START"),
    ],
)
def test_a_mistake_names_its_line(simulate, config, message):
    with pytest.raises(UserError, match=message):
        simulate(MACHINE + config)


def test_nodes_that_are_set_alike_still_have_their_own_names_and_draws(simulate):
    config = 'STARTD_ATTRS = Me, Draw\nMe = "$(LOCALNAME)"\nDraw = $RANDOM_INTEGER(1, 1000000)'
    rows = simulate(config=config).run("mc_status -af Me Draw").stdout.split()
    assert rows[::2] == ["node1", "node2", "node3", "node4"]
    assert len(set(rows[1::2])) == 4


def test_a_node_can_be_named_but_not_as_another_is(simulate):
    pool = simulate(nodes=2, config="node2.NETWORK_HOSTNAME = zeta.lab")
    assert [slot.name for slot in pool.slots()] == ["slot1@node1", "slot1@zeta.lab"]
    with pytest.raises(UserError, match="line 1: node1 and node2 are both named node2"):
        simulate(nodes=2, config="node1.NETWORK_HOSTNAME = node2")


@pytest.mark.parametrize(("extra", "cores"), [("", [1] * 8), ("NUM_SLOTS = 2", [4, 4])])
def test_the_default_slot_type_can_be_made_static(simulate, extra, cores):
    slots = simulate(f"{MACHINE}SLOT_TYPE_0_PARTITIONABLE = false\n{extra}").slots()
    assert [(slot["SlotType"], slot["Cpus"]) for slot in slots] == [("Static", n) for n in cores]


@pytest.mark.parametrize("name", ["Site", "SLOT1_Site", "STARTD.Site"])
def test_an_attribute_that_is_no_expression_is_left_out(simulate, name):
    pool = simulate(f"{MACHINE}{name} = two words\nRack = 7\nSTARTD_ATTRS = Site Rack")
    [slot] = pool.slots()
    assert ("Site" in slot, slot["Rack"]) == (False, 7)


@pytest.mark.parametrize(("first", "gpus"), [("", None), ("use FEATURE : GPUs", 0)])
def test_a_slot_can_have_a_share_of_a_resource_that_the_machine_lacks(simulate, first, gpus):
    pool = simulate(f"{MACHINE}{first}\nSLOT_TYPE_1 = cpus=2, gpus=100%\nNUM_SLOTS_TYPE_1 = 1")
    assert [(slot["Cpus"], slot.get("GPUs")) for slot in pool.slots()] == [(2, gpus)]
