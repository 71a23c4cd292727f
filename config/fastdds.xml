<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default 512 KB of shared memory is smaller than one frame, so frames are lost or
     late. The publisher's setting is the one that counts. 8 MB still lets several nodes fit in
     Docker's default /dev/shm. UDP serves other hosts. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>frames_shm</transport_id>
      <type>SHM</type>
      <segment_size>8388608</segment_size>
      <!-- The first message to a newcomer can block its sender for a third of this. At the
           default of 1000, that is long enough to end a goal. -->
      <healthy_check_timeout_ms>150</healthy_check_timeout_ms>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>frames_udp</transport_id>
      <type>UDPv4</type>
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="frames" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>frames_shm</transport_id>
        <transport_id>frames_udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- A killed node counts as a second publisher, and blocks motion, until its lease ends. -->
      <builtin>
        <discovery_config>
          <leaseDuration><sec>8</sec></leaseDuration>
          <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
