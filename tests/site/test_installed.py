"""What must work in any copy of Zygote. CI also runs these on the wheel and on an install from git."""

import re

import httpx

from tests.site.conftest import delegating
from tests.support.processes import wait_for
from tests.support.served import Product


def test_ask_grows_a_built_in_phenotype_in_an_empty_data_folder(tmp_path, model):
    model.script = delegating()
    with Product(tmp_path, OPENAI_BASE_URL=model.url) as product:
        done = product.run("ask", "How many planets are there?")
    assert re.fullmatch(r"My researcher says: .*Eight\..*", done.stdout, re.DOTALL)


def test_serve_greets_the_first_admin_with_a_whole_page(tmp_path):
    with Product(tmp_path) as product, httpx.Client(base_url=product.url, follow_redirects=True, timeout=60) as browser:
        product.serve()
        page = browser.get(wait_for(lambda: re.search(r"one-time link:\s+(\S+)\n", product.log), "the link")[1])
        assert "password" in page.text
        assets = re.findall(r'"(/static/[^"]+)"', page.text)
        assert len(assets) > 1
        for address in [*assets, "/static/admin/css/base.css"]:
            assert browser.get(address).status_code == 200, address
        assert product.stop(product.server) == 0
        assert "Traceback" not in product.log
