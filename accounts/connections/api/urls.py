from rest_framework.routers import SimpleRouter

from accounts.connections.api.views import Connections

router = SimpleRouter()
router.register("connections", Connections, "api-connection")

urlpatterns = router.urls
