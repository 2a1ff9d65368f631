<?xml version="1.0" encoding="UTF-8"?>
<!--
  Cyclone DDS for large messages. A frame goes out as a burst of datagrams, which must fit the
  receiver's socket. Linux grants no more than net.core.rmem_max, so raise that too. Give this
  file to the simulator and the stack as well, in CYCLONEDDS_URI.
-->
<CycloneDDS xmlns="https://cdds.io/config">
  <Domain Id="any">
    <General>
      <MaxMessageSize>65500B</MaxMessageSize>
    </General>
    <Internal>
      <SocketReceiveBufferSize max="32MiB"/>
    </Internal>
  </Domain>
</CycloneDDS>
