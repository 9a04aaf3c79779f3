<?xml version="1.0" encoding="UTF-8"?>
<!-- Two winding banks with rain beyond them: stay in the channel. Nothing is aimed. -->
<bulletml type="vertical" xmlns="http://www.asahi-net.or.jp/~cs8k-cyu/bulletml">
  <action label="top">
    <fireRef label="source"><param>1</param></fireRef>
    <fireRef label="source"><param>-1</param></fireRef>
  </action>

  <!-- Moves out to side $1, then sways as it pours. -->
  <fire label="source">
    <direction type="absolute">90 * $1</direction>
    <speed>2 - $rank</speed>
    <bullet label="spring">
      <action>
        <wait>22</wait>
        <changeSpeed>
          <speed>0</speed>
          <term>1</term>
        </changeSpeed>
        <accel>
          <horizontal>1.2</horizontal>
          <term>1</term>
        </accel>
        <repeat>
          <times>3</times>
          <action>
            <actionRef label="bend"><param>-1.2</param><param>$1</param></actionRef>
            <actionRef label="bend"><param>1.2</param><param>$1</param></actionRef>
          </action>
        </repeat>
        <vanish/>
      </action>
    </bullet>
  </fire>

  <!-- Eases the sideways speed to $1 while pouring on side $2. -->
  <action label="bend">
    <wait>1</wait>
    <accel>
      <horizontal>$1</horizontal>
      <term>150</term>
    </accel>
    <repeat>
      <times>10</times>
      <action>
        <actionRef label="rain"><param>$2</param></actionRef>
        <repeat>
          <times>5</times>
          <action>
            <fire>
              <direction type="absolute">180</direction>
              <speed>1.8</speed>
              <bullet label="bank"/>
            </fire>
            <wait>3</wait>
          </action>
        </repeat>
      </action>
    </repeat>
  </action>

  <action label="rain">
    <fire>
      <direction type="absolute">180 - 8 * $1</direction>
      <bulletRef label="drop"/>
    </fire>
    <repeat>
      <times>6</times>
      <action>
        <fire>
          <direction type="sequence">-8 * $1</direction>
          <bulletRef label="drop"/>
        </fire>
      </action>
    </repeat>
  </action>

  <bullet label="drop">
    <speed>1.8</speed>
  </bullet>
</bulletml>
