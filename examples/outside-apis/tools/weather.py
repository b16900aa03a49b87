import os

import httpx

FORECAST_URL = os.environ.get("FORECAST_URL", "https://api.open-meteo.com/v1/forecast")


def forecast(latitude: float, longitude: float, days: int = 3) -> dict:
    """The lowest temperature in °C and the rain in mm at a place, for each of the next days."""
    if not 1 <= days <= 16:
        raise ValueError("A forecast covers 1 to 16 days.")
    place = {"latitude": latitude, "longitude": longitude, "timezone": "auto"}
    wanted = {"daily": "temperature_2m_min,precipitation_sum", "forecast_days": days}
    return httpx.get(FORECAST_URL, params=place | wanted, timeout=20).raise_for_status().json()["daily"]
