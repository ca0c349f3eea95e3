<!-- It follows its head. When a feeler is touched it backs away and turns. -->
<planet size="280, 200, 20">
  <body name="Millipede" position="150, 50">
    <particle name="Head" class="BrainChassis" radius="6" color="150, 50, 30">
      <circuit name="Mind" class="Fsm">
        <input name="I1" source="../../Left/Tip/Touch"/>
        <input name="I2" source="../../Right/Tip/Touch"/>
        <!-- The thrust of the left feet, the right feet, the left cheek, which pulls ahead, and the right, which steers. -->
        <state name="Ahead" outputs="0.15, 0.15, 1, 0.15"/>
        <state name="Back" outputs="-0.5, -0.5, 0, 0"/>
        <state name="Turn" outputs="0, 0, 0.3, 2"/>
        <transition from="Ahead" to="Back" when="I1 gt 0.5"/>
        <transition from="Ahead" to="Back" when="I2 gt 0.5"/>
        <transition from="Back" to="Turn" after="110"/>
        <transition from="Turn" to="Ahead" after="200"/>
      </circuit>
    </particle>

    <segment name="Left" position="4, -9">
      <particle name="Root" class="ActiveParticle" radius="3" color="150, 50, 30">
        <input name="Thrust" source="../../Head/Mind/O3"/>
      </particle>
      <particle name="Tip" class="Bumper" position="9, 2" radius="3" color="250, 220, 80"/>
      <link from="Root" to="../Head" strength="3" dampening="0.3"/>
      <link from="Root" to="Tip" strength="3" dampening="0.3"/>
      <link from="Tip" to="../Head" strength="3" dampening="0.3"/>
    </segment>
    <segment name="Right" model="Left" position="4, 9">
      <particle name="Root" angle="90"> <input name="Thrust" source="../../Head/Mind/O4"/> </particle>
      <particle name="Tip" position="9, -2"/>
    </segment>
    <link from="Left/Tip" to="Right/Tip" strength="3" dampening="0.3"/>

    <segment name="Ring1" position="-12, 0">
      <particle name="Back" radius="5" color="200, 110, 40"/>
      <particle name="Left" class="ActiveParticle" position="0, -9" radius="2.5" color="60, 40, 30">
        <input name="Thrust" source="../../Head/Mind/O1"/>
      </particle>
      <particle name="Right" class="ActiveParticle" position="0, 9" radius="2.5" color="60, 40, 30">
        <input name="Thrust" source="../../Head/Mind/O2"/>
      </particle>
      <link from="Left" to="Back" strength="3" dampening="0.3"/>
      <link from="Right" to="Back" strength="3" dampening="0.3"/>
      <link from="Left" to="Right" strength="3" dampening="0.3"/>
    </segment>
    <segment name="Ring2" model="Ring1" position="-24, 0"/>
    <segment name="Ring3" model="Ring1" position="-36, 0"/>
    <segment name="Ring4" model="Ring1" position="-48, 0"/>
    <segment name="Ring5" model="Ring1" position="-60, 0"/>
    <segment name="Ring6" model="Ring1" position="-72, 0"/>

    <link from="Ring1/Back" to="Head" strength="3" dampening="0.3"/>
    <link from="Ring1/Left" to="Head" strength="3" dampening="0.3"/>
    <link from="Ring1/Right" to="Head" strength="3" dampening="0.3"/>
    <link from="Ring2/Back" to="Ring1/Back" strength="3" dampening="0.3"/>
    <link from="Ring2/Left" to="Ring1/Back" strength="3" dampening="0.3"/>
    <link from="Ring2/Right" to="Ring1/Back" strength="3" dampening="0.3"/>
    <link from="Ring3/Back" to="Ring2/Back" strength="3" dampening="0.3"/>
    <link from="Ring3/Left" to="Ring2/Back" strength="3" dampening="0.3"/>
    <link from="Ring3/Right" to="Ring2/Back" strength="3" dampening="0.3"/>
    <link from="Ring4/Back" to="Ring3/Back" strength="3" dampening="0.3"/>
    <link from="Ring4/Left" to="Ring3/Back" strength="3" dampening="0.3"/>
    <link from="Ring4/Right" to="Ring3/Back" strength="3" dampening="0.3"/>
    <link from="Ring5/Back" to="Ring4/Back" strength="3" dampening="0.3"/>
    <link from="Ring5/Left" to="Ring4/Back" strength="3" dampening="0.3"/>
    <link from="Ring5/Right" to="Ring4/Back" strength="3" dampening="0.3"/>
    <link from="Ring6/Back" to="Ring5/Back" strength="3" dampening="0.3"/>
    <link from="Ring6/Left" to="Ring5/Back" strength="3" dampening="0.3"/>
    <link from="Ring6/Right" to="Ring5/Back" strength="3" dampening="0.3"/>
  </body>
</planet>
