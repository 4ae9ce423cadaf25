"""What the product's cost is measured against. Each returns CPU seconds for one second of the site."""

import time
from itertools import islice, pairwise

import av
import cv2
import numpy as np
import torch

from groundwatch.recording.recording import Recording
from groundwatch.training.export import new_network

_SIDE = 100


def decoding(recording: Recording) -> float:
    began = time.process_time()
    for name in recording.site.cameras:
        with av.open(recording.files[name].path) as container:
            container.streams.video[0].codec_context.thread_count = 1
            for _ in container.decode(video=0):
                pass
    return (time.process_time() - began) / recording.duration_s


@torch.no_grad()
def papers_recipe(recording: Recording, seconds: int = 4) -> float:
    """Farneback on each region at 100x100 and 30 fps, then the full-size network with its outer product."""
    torch.set_num_threads(1)
    network = new_network("paper").eval()
    network.embed_fused.fuse.forward = network.embed_fused.fuse.literal
    site, began = recording.site, time.process_time()
    magnitudes = {zone: [] for zone in site.zones}
    for camera in site.cameras:
        with av.open(recording.files[camera].path) as container:
            frames = [each.to_ndarray(format="gray") for each in islice(container.decode(video=0), 30 * seconds + 1)]
        for name, zone in site.zones.items():
            x, y, width, height = zone.regions[camera]
            crops = [cv2.resize(each[y : y + height, x : x + width], (_SIDE, _SIDE)) for each in frames]
            flows = (cv2.calcOpticalFlowFarneback(a, b, None, 0.5, 3, 15, 3, 5, 1.2, 0) for a, b in pairwise(crops))
            magnitudes[name].append([np.hypot(flow[..., 0], flow[..., 1]) for flow in flows])
    for name, zone in site.zones.items():
        samples = next(recording.read(zone.geophone)).values
        for window in range(2 * seconds):
            around = slice(max(0, 15 * window - 30), 15 * window + 30)
            tiles = torch.tensor(np.array([np.mean(each[around], axis=0) for each in magnitudes[name]]))
            signal = torch.tensor(np.resize(samples[2048 * window :], (1, 1, 4096)))
            network(signal, tiles[None, :, None], torch.arange(len(tiles))[None])
    return (time.process_time() - began) / seconds
