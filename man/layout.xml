<doxygenlayout version="1.0">
  <group>
    <briefdescription visible="yes"/>
    <memberdecl>
      <functions title=" "/>
    </memberdecl>
    <detaileddescription title="DESCRIPTION"/>
    <memberdef>
      <functions title="FUNCTIONS"/>
    </memberdef>
  </group>
</doxygenlayout>
