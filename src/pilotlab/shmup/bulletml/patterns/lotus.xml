<?xml version="1.0" encoding="UTF-8"?>
<!-- Rings that curl left and right in turn, and cross like petals. Nothing is aimed. -->
<bulletml type="vertical" xmlns="http://www.asahi-net.or.jp/~cs8k-cyu/bulletml">
  <action label="top">
    <repeat>
      <times>12</times>
      <action>
        <actionRef label="ring"><param>1</param></actionRef>
        <actionRef label="ring"><param>-1</param></actionRef>
      </action>
    </repeat>
  </action>

  <!-- $1 is the way that it curls. Five rings in quick succession draw each petal's edge. -->
  <action label="ring">
    <repeat>
      <times>5</times>
      <action>
        <actionRef label="spokes">
          <param>$1</param>
          <param>12 + $rank * 12 - $rank * 12 % 1</param>
        </actionRef>
        <wait>4</wait>
      </action>
    </repeat>
    <wait>18</wait>
  </action>

  <action label="spokes">
    <fire>
      <direction type="absolute">180</direction>
      <bulletRef label="petal"><param>$1</param></bulletRef>
    </fire>
    <repeat>
      <times>$2 - 1</times>
      <action>
        <fire>
          <direction type="sequence">360 / $2</direction>
          <bulletRef label="petal"><param>$1</param></bulletRef>
        </fire>
      </action>
    </repeat>
  </action>

  <bullet label="petal">
    <speed>1.4 + $rank * 0.5</speed>
    <action>
      <changeDirection>
        <direction type="sequence">0.8 * $1</direction>
        <term>110</term>
      </changeDirection>
    </action>
  </bullet>
</bulletml>
