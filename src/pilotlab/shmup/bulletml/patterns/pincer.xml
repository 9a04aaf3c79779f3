<?xml version="1.0" encoding="UTF-8"?>
<!-- Two drones fan needles at the ship from either side, while slow rings limit its room. -->
<bulletml type="vertical" xmlns="http://www.asahi-net.or.jp/~cs8k-cyu/bulletml">
  <action label="top-drones">
    <fireRef label="launch"><param>1</param></fireRef>
    <fireRef label="launch"><param>-1</param></fireRef>
  </action>

  <action label="top-rings">
    <wait>60</wait>
    <repeat>
      <times>11</times>
      <action>
        <fire>
          <direction type="absolute">$rand * 360</direction>
          <bulletRef label="orb"/>
        </fire>
        <repeat>
          <times>35</times>
          <action>
            <fire>
              <direction type="sequence">10</direction>
              <bulletRef label="orb"/>
            </fire>
          </action>
        </repeat>
        <wait>80 - $rank * 20</wait>
      </action>
    </repeat>
  </action>

  <!-- $1 is the side. -->
  <fire label="launch">
    <direction type="absolute">75 * $1</direction>
    <speed>6</speed>
    <bullet label="drone">
      <action>
        <changeSpeed>
          <speed>0</speed>
          <term>40</term>
        </changeSpeed>
        <wait>70 + 20 * $1</wait>
        <repeat>
          <times>11</times>
          <action>
            <actionRef label="lance"><param>-24</param></actionRef>
            <actionRef label="lance"><param>-12</param></actionRef>
            <actionRef label="lance"><param>0</param></actionRef>
            <actionRef label="lance"><param>12</param></actionRef>
            <actionRef label="lance"><param>24</param></actionRef>
            <wait>80</wait>
          </action>
        </repeat>
        <vanish/>
      </action>
    </bullet>
  </fire>

  <!-- Needles of rising speed in one line, $1 degrees off the ship. -->
  <action label="lance">
    <fire>
      <direction type="aim">$1</direction>
      <speed>2</speed>
      <bulletRef label="needle"/>
    </fire>
    <repeat>
      <times>2 + $rank * 6</times>
      <action>
        <fire>
          <direction type="sequence">0</direction>
          <speed type="sequence">0.16</speed>
          <bulletRef label="needle"/>
        </fire>
      </action>
    </repeat>
  </action>

  <bullet label="needle"/>

  <bullet label="orb">
    <speed>1.1</speed>
  </bullet>
</bulletml>
