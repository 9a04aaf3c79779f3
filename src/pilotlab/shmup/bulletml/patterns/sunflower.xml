<?xml version="1.0" encoding="UTF-8"?>
<!-- Seeds a golden angle apart, which slow down as the head opens. Nothing is aimed. -->
<bulletml type="vertical" xmlns="http://www.asahi-net.or.jp/~cs8k-cyu/bulletml">
  <action label="top">
    <fire>
      <direction type="absolute">0</direction>
      <bulletRef label="seed"/>
    </fire>
    <repeat>
      <times>960</times>
      <action>
        <repeat>
          <times>1 + $rank * 2</times>
          <action>
            <fire>
              <direction type="sequence">137.5078</direction>
              <bulletRef label="seed"/>
            </fire>
          </action>
        </repeat>
        <wait>1</wait>
      </action>
    </repeat>
  </action>

  <bullet label="seed">
    <speed>2.4</speed>
    <action>
      <changeSpeed>
        <speed>1.1 + $rank * 0.4</speed>
        <term>50</term>
      </changeSpeed>
    </action>
  </bullet>
</bulletml>
