_ORDERS = {  # in place of a shop's database
    1042: {"goods": "a kettle", "status": "in transit", "days_late": 7},
    1043: {"goods": "two mugs", "status": "delivered", "days_late": 0},
}


def order_status(number: int) -> dict:
    """What an order holds, where it is and how many days late it is."""
    if number not in _ORDERS:
        raise ValueError(f"There is no order {number}.")
    return _ORDERS[number]
