"""The running physics: bodies by id, in the runtime's conventions."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from manikin.files import WorldFiles
from manikin.formats.mesh import Floats, area_vectors
from manikin.physics.convex_pieces import convex_pieces
from manikin.physics.hand import GROUND_ID, HAND_IDS, HandBody
from manikin.physics.model import (
    FIXED_GROUP,
    GHOST_GROUP,
    LOOSE_GROUP,
    SUBSTEPS,
    TORSO_PROBE,
    Body,
    compile_model,
    to_mujoco,
)
from manikin.physics.proximity import Proximity
from manikin_drivers.errors import InputError
from manikin_drivers.geometry import Pose, Vec3, add, direction, scaled, subtract

_SMALLEST_AREA_M2 = 1e-11
_ALL_STATE = int(mujoco.mjtState.mjSTATE_INTEGRATION)


def _groups(*chosen: int) -> NDArray[np.uint8]:
    return np.isin(np.arange(6), chosen).astype(np.uint8)


_FIXED_SOLIDS, _ALL_THINGS = _groups(FIXED_GROUP), _groups(FIXED_GROUP, LOOSE_GROUP, GHOST_GROUP)

Contacts = dict[tuple[int, int], Vec3]
"""For each pair of ids that touch, lower first, a point where they do."""


class Hit(NamedTuple):
    id: int
    distance_m: float
    point: Vec3
    normal: Vec3


class Space:
    _proximity: Proximity

    def __init__(self, files: WorldFiles, sides: Sequence[str]) -> None:
        self.bodies: tuple[Body, ...] = ()
        self.hands: dict[str, HandBody] = {}
        self._files = files
        self._sides = sides
        self._pieces: dict[Hashable, list[Floats]] = {}
        self._model: Any = None
        self._data: Any = None
        self._index: dict[int, int] = {}
        self._geom_ids: list[int] = []
        self._hit_geom, self._hit_normal = np.zeros(1, np.int32), np.zeros(3)

    def arrange(self, bodies: tuple[Body, ...], poses: Mapping[int, Pose], velocities: Mapping[int, Vec3]) -> None:
        """Makes `bodies` the world's bodies and moves those in `poses`, which has each new or changed one."""
        if bodies != self.bodies or self._model is None:
            self._rebuild(bodies)
        model, data = self._model, self._data
        for body_id, pose in poses.items():
            self._set_pose(body_id, pose)
        for body_id, velocity in velocities.items():
            if (first := model.body_dofadr[self._index[body_id]]) >= 0:
                data.qvel[first : first + 3] = velocity
        self.reset()

    def place(self, body_id: int, pose: Pose) -> None:
        """Puts a loose body somewhere, at rest."""
        self._set_pose(body_id, pose)
        mujoco.mj_kinematics(self._model, self._data)

    def _set_pose(self, body_id: int, pose: Pose) -> None:
        """A fixed body moves only at the next `reset`: with sleep on, MuJoCo places those once."""
        model, data, index = self._model, self._data, self._index[body_id]
        if (dof := model.body_dofadr[index]) < 0:
            model.body_pos[index], model.body_quat[index] = pose.position, to_mujoco(pose.orientation)
            return
        first = model.jnt_qposadr[model.body_jntadr[index]]
        data.qpos[first : first + 7] = pose.position + to_mujoco(pose.orientation)
        data.qvel[dof : dof + 6] = 0

    def save(self) -> bytes:
        state = np.empty(mujoco.mj_stateSize(self._model, _ALL_STATE))
        mujoco.mj_getState(self._model, self._data, state, _ALL_STATE)
        return state.tobytes()

    def restore(self, saved: bytes) -> None:
        mujoco.mj_resetData(self._model, self._data)
        mujoco.mj_setState(self._model, self._data, np.frombuffer(saved).copy(), _ALL_STATE)
        mujoco.mj_kinematics(self._model, self._data)

    def reset(self) -> None:
        """Wakes everything. What sleeps is not in the saved state, so a live run must do this at keyframes."""
        self.restore(self.save())

    def step(self) -> Contacts:
        model, data, ids = self._model, self._data, self._geom_ids
        contacts: Contacts = {}
        for _ in range(SUBSTEPS):
            try:
                mujoco.mj_step(model, data)
            except mujoco.FatalError as error:
                raise InputError(
                    f"the physics gave up ({str(error).splitlines()[0]}). Look for many loose things in one place."
                ) from None
            if data.ncon:
                found = data.contact
                for (a, b), (x, y, z) in zip(found.geom.tolist(), found.pos.tolist(), strict=True):
                    contacts.setdefault((ids[a], ids[b]) if ids[a] < ids[b] else (ids[b], ids[a]), (x, y, z))
        mujoco.mj_kinematics(model, data)  # a step leaves poses as they were before it
        for side, hand in self.hands.items():
            for body_id in [b for a, b in contacts if a == HAND_IDS[side]]:
                hand.keep_awake(body_id)
        return contacts

    def motion_bytes(self) -> bytes:
        return self._data.qpos.tobytes() + self._data.qvel.tobytes()

    def pose(self, body_id: int) -> Pose:
        index = self._index[body_id]
        (x, y, z), (w, i, j, k) = self._data.xpos[index].tolist(), self._data.xquat[index].tolist()
        return Pose((x, y, z), (i, j, k, w))

    def centre(self, body_id: int) -> Vec3:
        x, y, z = self._data.xipos[self._index[body_id]].tolist()
        return (x, y, z)

    def poses(self) -> Floats:
        """A row of position and orientation for each of `bodies`."""
        first = self._model.nbody - len(self.bodies)
        return np.hstack([self._data.xpos[first:], self._data.xquat[first:, [1, 2, 3, 0]]])

    def velocity(self, body_id: int) -> Vec3:
        first = self._model.body_dofadr[self._index[body_id]]
        x, y, z = self._data.qvel[first : first + 3].tolist() if first >= 0 else (0.0, 0.0, 0.0)
        return (x, y, z)

    def is_still(self, body_id: int) -> bool:
        """Fixed or asleep. MuJoCo reports no contacts between two such bodies."""
        return bool(self._data.body_awake[self._index[body_id]] != int(mujoco.mjtSleepState.mjS_AWAKE))

    def has(self, body_id: int) -> bool:
        return body_id in self._index

    def ray(self, origin: Vec3, toward: Vec3, *, fixed_solids_only: bool = False) -> Hit | None:
        groups = _FIXED_SOLIDS if fixed_solids_only else _ALL_THINGS
        distance_m = mujoco.mj_ray(
            self._model, self._data, origin, toward, groups, True, -1, self._hit_geom, self._hit_normal
        )
        if distance_m < 0:
            return None
        x, y, z = self._hit_normal.tolist()
        point = add(origin, scaled(toward, distance_m))
        return Hit(self._geom_ids[self._hit_geom[0]], distance_m, point, (x, y, z))

    def walls_near(self, waist: Vec3, reach_m: float) -> list[Vec3]:
        """The directions toward fixed solids within reach of a metre of spine. One that it is in is left out."""
        probe = self._model.geom(TORSO_PROBE).id
        self._data.geom_xpos[probe] = waist
        near = self._proximity.near(self._proximity.fixed, probe, 0.5 + reach_m)
        gaps = (self._proximity.gap(probe, geom, reach_m) for geom in near)
        return [direction(subtract(gap.end, gap.start)) for gap in gaps if 0 < gap.distance_m < reach_m]

    def _rebuild(self, bodies: tuple[Body, ...]) -> None:
        old_model, old_data, old_index = self._model, self._data, self._index
        model = self._model = compile_model(bodies, self._sides, self._pieces_of)
        data = self._data = mujoco.MjData(model)
        first = model.nbody - len(bodies)
        self._index = {GROUND_ID: 0} | {HAND_IDS[side]: model.body(side).id for side in self._sides}
        self._index |= {body.id: first + offset for offset, body in enumerate(bodies)}
        id_of_root = {index: body_id for body_id, index in self._index.items()}
        self._geom_ids = [id_of_root[root] for root in model.body_rootid[model.geom_bodyid].tolist()]
        self._proximity = Proximity(model, data, self._geom_ids)
        self.hands = {side: HandBody(side, model, data, self._index, self._proximity) for side in self._sides}
        kept = [body.id for body in set(bodies) & set(self.bodies)]
        self.bodies = bodies
        for body_id in kept + [HAND_IDS[side] for side in self._sides if old_model]:
            _carry_over(old_model, old_data, old_index[body_id], model, data, self._index[body_id])

    def _pieces_of(self, body: Body) -> list[Floats]:
        """Convex pieces or, for a body that only rays meet, its own triangles as one piece."""
        if body.geometry not in self._pieces:
            corners = self._files.model(body.shape).corners * body.scale
            corners = corners[np.linalg.norm(area_vectors(corners), axis=1) > _SMALLEST_AREA_M2]
            if not len(corners):
                self._pieces[body.geometry] = []
            elif body.solid:
                self._pieces[body.geometry] = convex_pieces(corners, fixed=not body.mass_kg)
            else:  # the first triangle twice, because MuJoCo wants four points
                self._pieces[body.geometry] = [np.concatenate([corners[:1], corners]).reshape(-1, 3)]
        return self._pieces[body.geometry]


def _carry_over(old_model: Any, old_data: Any, old: int, model: Any, data: Any, new: int) -> None:
    """Gives a body, and the fingers on it, the pose and motion that it had in the model before."""
    if model.body_dofadr[new] < 0:
        model.body_pos[new], model.body_quat[new] = old_model.body_pos[old], old_model.body_quat[old]
        return
    start, dof = model.jnt_qposadr[model.body_jntadr[new]], model.body_dofadr[new]
    old_start, old_dof = old_model.jnt_qposadr[old_model.body_jntadr[old]], old_model.body_dofadr[old]
    dofs = model.tree_dofnum[model.body_treeid[new]]
    data.qpos[start : start + dofs + 1] = old_data.qpos[old_start : old_start + dofs + 1]
    data.qvel[dof : dof + dofs] = old_data.qvel[old_dof : old_dof + dofs]
