<bulletml>
  <action label="top">
    <repeat>
      <times>4</times>
      <action>
        <fire><direction type="aim">20 * $rand - 10</direction><bulletRef label="dart"/></fire>
        <wait>15</wait>
      </action>
    </repeat>
  </action>
  <bullet label="dart">
    <speed>1 + $rank</speed>
    <action><changeSpeed><speed>4</speed><term>60</term></changeSpeed></action>
  </bullet>
</bulletml>
