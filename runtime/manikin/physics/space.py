"""The running physics: bodies by id, in the runtime's conventions."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from manikin.files import WorldFiles
from manikin.formats.mesh import Floats, area_vectors
from manikin.physics.bodies import Body
from manikin.physics.convex_pieces import convex_pieces
from manikin.physics.hand import GROUND_ID, HAND_IDS, HandBody
from manikin.physics.model import (
    FIXED_GROUP,
    GHOST_GROUP,
    LOOSE_GROUP,
    SUBSTEPS,
    TORSO_PROBE,
    compile_model,
    to_mujoco,
)
from manikin.physics.proximity import Proximity
from manikin.physics.steering import Steering
from manikin_drivers.errors import InputError
from manikin_drivers.geometry import Pose, Vec3, add, direction, scaled, subtract

_BODY = int(mujoco.mjtObj.mjOBJ_BODY)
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
    steering: Steering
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
        self._rows: NDArray[np.intp] = np.zeros(0, np.intp)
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
            if model.body_dofnum[index := self._index[body_id]] == 6:
                first = model.body_dofadr[index]
                data.qvel[first : first + 3] = velocity
        self.reset()

    def place(self, body_id: int, pose: Pose) -> None:
        """Puts a loose body somewhere, at rest, with all that is linked to it."""
        if (root := self._ids[self._model.body_rootid[self._index[body_id]]]) != body_id:
            pose = pose.compose(self.pose(body_id).inverse().compose(self.pose(root)))
        self._set_pose(root, pose)
        mujoco.mj_kinematics(self._model, self._data)

    def _set_pose(self, body_id: int, pose: Pose) -> None:
        """A fixed body moves only at the next `reset`: with sleep on, MuJoCo places those once."""
        model, data, index = self._model, self._data, self._index[body_id]
        if (dof := model.body_dofadr[index]) < 0:
            model.body_pos[index], model.body_quat[index] = pose.position, to_mujoco(pose.orientation)
            return
        first = model.jnt_qposadr[model.body_jntadr[index]]
        data.qpos[first : first + 7] = pose.position + to_mujoco(pose.orientation)
        data.qvel[dof : dof + model.tree_dofnum[model.body_treeid[index]]] = 0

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
        return np.hstack([self._data.xpos[self._rows], self._data.xquat[self._rows][:, [1, 2, 3, 0]]])

    def centres(self, body_ids: Sequence[int]) -> Floats:
        return self._data.xipos[[self._index[body_id] for body_id in body_ids]]

    def pressure_n(self, pair: tuple[int, int]) -> float:
        """The force with which two bodies press on each other."""
        ids, force, total = self._geom_id_array[self._data.contact.geom], np.zeros(6), 0.0
        for contact in np.flatnonzero(
            (ids.min(1, initial=pair[1]) == pair[0]) & (ids.max(1, initial=pair[0]) == pair[1])
        ):
            mujoco.mj_contactForce(self._model, self._data, contact, force)
            total += float(force[0])
        return total

    def velocity(self, body_id: int) -> Vec3:
        first = self._model.body_dofadr[self._model.body_rootid[self._index[body_id]]]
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
        self._index = {GROUND_ID: 0} | {HAND_IDS[side]: model.body(side).id for side in self._sides}
        self._index |= {body.id: mujoco.mj_name2id(model, _BODY, str(body.id)) for body in bodies}
        self._rows = np.array([self._index[body.id] for body in bodies], np.intp)
        own = {index: body_id for body_id, index in self._index.items()}
        self._ids = [own.get(index, own[root]) for index, root in enumerate(model.body_rootid.tolist())]
        self._geom_id_array = np.array(self._ids)[model.geom_bodyid]
        self._geom_ids = self._geom_id_array.tolist()
        self.steering = Steering(model, data, self._index)
        self._proximity = Proximity(model, data, self._geom_ids)
        self.hands = {side: HandBody(side, model, data, self._index, self._proximity) for side in self._sides}
        before = {body.id: (body.link, bool(body.mass_kg)) for body in self.bodies}
        kept = [body.id for body in bodies if before.get(body.id) == (body.link, bool(body.mass_kg))]
        pairs = [(old_index[body_id], self._index[body_id]) for body_id in kept]
        pairs += [
            (index, index) for index, body_id in enumerate(self._ids) if body_id < 0 and old_model
        ]  # hands come first
        self.bodies = bodies
        for old, new in pairs:
            _carry_over(old_model, old_data, old, model, data, new)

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
    """Gives a body the pose and motion that it had in the model before."""
    if not (dofs := model.body_dofnum[new]):
        model.body_pos[new], model.body_quat[new] = old_model.body_pos[old], old_model.body_quat[old]
        return
    start, dof = model.jnt_qposadr[model.body_jntadr[new]], model.body_dofadr[new]
    old_start, old_dof = old_model.jnt_qposadr[old_model.body_jntadr[old]], old_model.body_dofadr[old]
    size = dofs + (dofs == 6)  # a free joint's quaternion has four parts
    data.qpos[start : start + size] = old_data.qpos[old_start : old_start + size]
    data.qvel[dof : dof + dofs] = old_data.qvel[old_dof : old_dof + dofs]
