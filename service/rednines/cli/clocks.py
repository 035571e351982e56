"""`rednines clocks`: for an outage that the service cannot see, such as its proxy's."""

from rednines.application.service import Service


def hold(service: Service) -> int:
    service.store.interruptions.hold_clocks()
    print("Clocks are held: no turn times out until `rednines clocks release`.")
    return 0


def release(service: Service) -> int:
    service.store.interruptions.release_clocks(service.now())
    print("Clocks run again, after the grace of an outage.")
    return 0
