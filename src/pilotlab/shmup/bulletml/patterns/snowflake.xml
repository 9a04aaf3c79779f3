<?xml version="1.0" encoding="UTF-8"?>
<!-- Six branching arms grow, hang still, and shatter. Nothing is aimed. -->
<bulletml type="vertical" xmlns="http://www.asahi-net.or.jp/~cs8k-cyu/bulletml">
  <action label="top">
    <repeat>
      <times>6 + $rank * 3</times>
      <action>
        <fire>
          <direction type="absolute">$rand * 60</direction>
          <bulletRef label="arm"/>
        </fire>
        <repeat>
          <times>5</times>
          <action>
            <fire>
              <direction type="sequence">60</direction>
              <bulletRef label="arm"/>
            </fire>
          </action>
        </repeat>
        <wait>150 - $rank * 50</wait>
      </action>
    </repeat>
  </action>

  <bullet label="arm">
    <speed>2</speed>
    <action>
      <actionRef label="grow"><param>2</param></actionRef>
      <actionRef label="branch"><param>2</param></actionRef>
      <actionRef label="branch"><param>3</param></actionRef>
      <actionRef label="branch"><param>2</param></actionRef>
      <vanish/>
    </action>
  </bullet>

  <!-- Sends out a pair of twigs, $1 pieces long, and grows on. -->
  <action label="branch">
    <fireRef label="fork"><param>60</param><param>$1</param></fireRef>
    <fireRef label="fork"><param>-60</param><param>$1</param></fireRef>
    <actionRef label="grow"><param>3</param></actionRef>
  </action>

  <fire label="fork">
    <direction type="relative">$1</direction>
    <bullet label="twig">
      <speed>2</speed>
      <action>
        <actionRef label="grow"><param>$2</param></actionRef>
        <vanish/>
      </action>
    </bullet>
  </fire>

  <!-- Leaves $1 pieces of ice behind. -->
  <action label="grow">
    <repeat>
      <times>$1</times>
      <action>
        <wait>4</wait>
        <fire>
          <direction type="relative">0</direction>
          <bulletRef label="ice"/>
        </fire>
      </action>
    </repeat>
  </action>

  <bullet label="ice">
    <speed>0</speed>
    <action>
      <wait>60</wait>
      <changeDirection>
        <direction type="relative">$rand * 60 - 30</direction>
        <term>30</term>
      </changeDirection>
      <changeSpeed>
        <speed>1 + $rand * (0.5 + $rank)</speed>
        <term>40</term>
      </changeSpeed>
    </action>
  </bullet>
</bulletml>
