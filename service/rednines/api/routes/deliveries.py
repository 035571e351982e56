"""A tenant's webhooks that are failing."""

from rednines.api.blueprint import Blueprint

blp = Blueprint("Deliveries", __name__, description="See and retry webhooks that have failed.")
