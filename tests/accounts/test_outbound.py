import random
from ipaddress import IPv4Address, ip_network

import pytest

from accounts.outbound import Guard, TargetBlocked, guard, guarded_session, is_public
from tests.accounts.servers import site

# These addresses are only ever classified. Nothing here dials any but the test's own servers.
PRIVATE_V4 = (
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 "
    "192.168.0.0/16 198.18.0.0/15 224.0.0.0/4 240.0.0.0/4"
)


def disguises(address):
    high, low = divmod(int(address), 1 << 16)
    return [str(address), f"::ffff:{address}", f"64:ff9b::{address}", f"2002:{high:x}:{low:x}::1"]


@pytest.mark.parametrize("block", PRIVATE_V4.split())
def test_a_private_range_is_private_in_every_disguise(block):
    block, chance = ip_network(block), random.Random(block)
    for offset in (0, block.num_addresses - 1, *(chance.randrange(block.num_addresses) for _ in range(20))):
        assert not any(map(is_public, disguises(block[offset])))


@pytest.mark.parametrize("ip", ["::", "::1", "fe80::1%eth0", "fd00::1", "fec0::1", "ff02::1", "::10.0.0.1", "2001::1"])
def test_private_ipv6(ip):
    assert not is_public(ip)


def test_public_addresses():
    assert all(map(is_public, [*disguises(IPv4Address("93.184.216.34")), "172.32.0.1", "2606:2800:220:1::1"]))


def test_an_allowed_pair_admits_that_host_and_port_alone():
    rule = Guard(("10.0.0.5:8000", "[fd00::5]:80", "localhost:11434"))
    assert rule.admits("10.0.0.5", 8000) and rule.admits("::ffff:10.0.0.5", 8000) and rule.admits("fd00::5", 80)
    assert rule.admits("127.0.0.1", 11434)
    assert not any(rule.admits(*pair) for pair in [("10.0.0.5", 80), ("10.0.0.6", 8000), ("127.0.0.2", 11434)])


def test_equal_rules_are_equal_and_an_admin_has_none():
    assert len({guard(), guard()}) == 1
    assert guard(added_by_admin=True) is None


async def test_a_session_dials_only_what_is_admitted(settings):
    with site(lambda _: {}) as hidden, site(lambda r: hidden.url if r.route == "/moved" else {"ok": 1}) as allowed:
        settings.ZYGOTE_ALLOW_PRIVATE = [allowed.address]
        async with guarded_session(guard()) as session:
            for url in (allowed.url, f"http://localhost:{allowed.server_port}"):
                assert await (await session.get(url)).json() == {"ok": 1}
            for url in (hidden.url, f"http://localhost:{hidden.server_port}", f"{allowed.url}/moved"):
                with pytest.raises(TargetBlocked) as refusal:
                    await session.get(url)
                assert refusal.value.code == "target_blocked"
        assert hidden.visits == []
