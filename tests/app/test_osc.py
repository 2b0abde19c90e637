from app.osc import messages
from pipeline.events import VehiclesEvent
from pipeline.events.vehicles import Mask, Vehicle


def test_a_vehicle_is_placed_in_its_own_photo_when_a_larger_one_is_already_read():
    car = Vehicle(None, "car", (0, 0, 100, 50), 0.5, Mask((100, 200), ""))
    _, sent = messages(VehiclesEvent(frame=0, time=0.0, objects=(car,)), (4000, 3000))
    assert sent == ("/kinesight/vehicle", [-1, "car", 0.25, 0.25, 0.5, 0.5, 0.5, 0.0])
