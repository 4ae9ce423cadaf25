"""The console's gRPC face."""

from grpc.aio import ServicerContext as Context

from groundwatch.console.monitor import Monitor
from groundwatch.console.status import status_of
from groundwatch.serving.process import Process
from groundwatch.serving.status import errors_as_status
from groundwatch.store.alarms import acknowledge
from groundwatch.store.arming import Armings
from groundwatch.v1 import console_pb2 as pb
from groundwatch.v1 import console_pb2_grpc
from groundwatch.v1.events_pb2 import Arming


class ConsoleService(console_pb2_grpc.ConsoleServiceServicer):
    def __init__(self, process: Process, monitor: Monitor) -> None:
        self._store, self._site, self._caller, self._monitor = process.store, process.site, process.caller, monitor

    async def GetStatus(self, request: pb.GetStatusRequest, context: Context) -> pb.Status:
        async with errors_as_status(context):
            return await status_of(self._store, self._site)

    async def SetArming(self, request: pb.SetArmingRequest, context: Context) -> Arming:
        async with errors_as_status(context):
            armed = request.armed if request.HasField("armed") else None
            return await Armings(self._store, self._site).set(request.zone, armed, self._caller(context).name)

    async def AcknowledgeAlarm(self, request: pb.AcknowledgeAlarmRequest, context: Context) -> pb.Acknowledgement:
        async with errors_as_status(context):
            return await acknowledge(self._store, request.alarm_id, self._caller(context).name)

    async def AcceptView(self, request: pb.AcceptViewRequest, context: Context) -> pb.AcceptViewResponse:
        async with errors_as_status(context):
            await self._monitor.accept_view(request.camera)
            return pb.AcceptViewResponse()
