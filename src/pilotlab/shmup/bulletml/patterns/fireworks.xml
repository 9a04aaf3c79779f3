<?xml version="1.0" encoding="UTF-8"?>
<!-- Rockets fly out at random, burst into two rings, and the sparks fall. Nothing is aimed. -->
<bulletml type="vertical" xmlns="http://www.asahi-net.or.jp/~cs8k-cyu/bulletml">
  <action label="top">
    <repeat>
      <times>12 + $rank * 12</times>
      <action>
        <fire>
          <direction type="absolute">80 + $rand * 200</direction>
          <speed>2 + $rand * 3</speed>
          <bulletRef label="rocket"/>
        </fire>
        <wait>900 / (12 + $rank * 12)</wait>
      </action>
    </repeat>
  </action>

  <bullet label="rocket">
    <action>
      <changeSpeed>
        <speed>0</speed>
        <term>45</term>
      </changeSpeed>
      <wait>45</wait>
      <actionRef label="burst"><param>30</param><param>1.3</param></actionRef>
      <actionRef label="burst"><param>18</param><param>0.7</param></actionRef>
      <vanish/>
    </action>
  </bullet>

  <!-- $1 sparks at speed $2. -->
  <action label="burst">
    <fire>
      <direction type="absolute">$rand * 360</direction>
      <speed>$2</speed>
      <bulletRef label="spark"/>
    </fire>
    <repeat>
      <times>$1 - 1</times>
      <action>
        <fire>
          <direction type="sequence">360 / $1</direction>
          <speed>$2</speed>
          <bulletRef label="spark"/>
        </fire>
      </action>
    </repeat>
  </action>

  <bullet label="spark">
    <action>
      <accel>
        <vertical>1.6 + $rank</vertical>
        <term>180</term>
      </accel>
    </action>
  </bullet>
</bulletml>
