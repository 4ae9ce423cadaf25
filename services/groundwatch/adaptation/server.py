"""The adaptation service's gRPC face."""

import asyncio

from grpc.aio import ServicerContext as Context

from groundwatch.adaptation.learner import Learner
from groundwatch.errors import BadInput
from groundwatch.model.guard import read_guard
from groundwatch.model.local import LocalModel
from groundwatch.serving.first_model import registry_with_model
from groundwatch.serving.process import Process
from groundwatch.serving.status import errors_as_status
from groundwatch.site import Preset
from groundwatch.store.models import Registry
from groundwatch.store.verdicts import Verdicts
from groundwatch.v1 import adaptation_pb2 as pb
from groundwatch.v1 import adaptation_pb2_grpc


class AdaptationService(adaptation_pb2_grpc.AdaptationServiceServicer):
    def __init__(self, registry: Registry, verdicts: Verdicts, preset: Preset) -> None:
        self._registry, self._verdicts, self._preset = registry, verdicts, preset

    async def GiveVerdict(self, request: pb.Verdict, context: Context) -> pb.Verdict:
        async with errors_as_status(context):
            if not request.HasField("person"):
                raise BadInput("say whether it was a person: set `person` to true or false")
            return await self._verdicts.give(request.alarm_id, request.person)

    async def ListVerdicts(self, request: pb.ListVerdictsRequest, context: Context) -> pb.ListVerdictsResponse:
        async with errors_as_status(context):
            return pb.ListVerdictsResponse(verdicts=await self._verdicts.teaching())

    async def ListModels(self, request: pb.ListModelsRequest, context: Context) -> pb.Models:
        async with errors_as_status(context):
            return await self._registry.models()

    async def PinModel(self, request: pb.PinModelRequest, context: Context) -> pb.Models:
        async with errors_as_status(context):
            await self._registry.pin(request.number or await self._registry.wanted())
            return await self._registry.models()

    async def UnpinModel(self, request: pb.UnpinModelRequest, context: Context) -> pb.Models:
        async with errors_as_status(context):
            await self._registry.unpin()
            return await self._registry.models()

    async def RollBackModel(self, request: pb.RollBackModelRequest, context: Context) -> pb.Models:
        async with errors_as_status(context):
            await self._registry.roll_back()
            return await self._registry.models()

    async def InstallModel(self, request: pb.InstallModelRequest, context: Context) -> pb.Models:
        async with errors_as_status(context):
            read_guard(
                (await asyncio.to_thread(LocalModel.tried, request.onnx, "the file to install", self._preset)).metadata
            )
            await self._registry.install(request.onnx, request.reason[:200] or "installed")
            return await self._registry.models()


async def install(process: Process) -> None:
    registry = await registry_with_model(process)
    learner = Learner(process.store, process.site, registry)
    process.add_job(learner.follow_scores)
    process.add_job(learner.act, every_s=process.site.adapt_every_s)
    service = AdaptationService(registry, Verdicts(process.store), process.site.preset)
    process.add_service("AdaptationService", adaptation_pb2_grpc.add_AdaptationServiceServicer_to_server, service)
