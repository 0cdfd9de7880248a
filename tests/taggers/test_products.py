import pytest
import torch

from morphray.models.base import matmul


@pytest.mark.parametrize("n_rows", [0, 1, 24, 128, 129, 1000, 1024])
def test_a_product_of_any_height_is_the_plain_one(monkeypatch, n_rows):
    monkeypatch.setattr(matmul, "HAS_ONEDNN", torch.backends.mkldnn.is_available())
    torch.manual_seed(0)
    inputs, weight, bias = torch.randn(n_rows, 16), torch.randn(8, 16), torch.randn(8)
    with torch.no_grad():
        torch.testing.assert_close(matmul.linear(inputs, weight, bias), inputs @ weight.T + bias)
