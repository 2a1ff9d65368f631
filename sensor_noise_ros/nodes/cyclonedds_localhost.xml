<?xml version="1.0" encoding="UTF-8"?>
<!--
  Goes with cyclonedds.xml for a ROS that is kept to this host. Without multicast each process
  needs an index, of which Cyclone has only ten. ROS itself selects the loopback interface, and
  selecting it here as well would be an error.
-->
<CycloneDDS xmlns="https://cdds.io/config">
  <Domain Id="any">
    <Discovery>
      <ParticipantIndex>auto</ParticipantIndex>
      <MaxAutoParticipantIndex>100</MaxAutoParticipantIndex>
    </Discovery>
  </Domain>
</CycloneDDS>
