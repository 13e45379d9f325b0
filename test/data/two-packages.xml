<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0xff" complete_cpuset="0xff" nodeset="0x3" complete_nodeset="0x3" allowed_cpuset="0xff" allowed_nodeset="0x3" gp_index="1">
    <object type="Package" os_index="0" cpuset="0xf" complete_cpuset="0xf" nodeset="0x1" complete_nodeset="0x1" gp_index="2">
      <object type="NUMANode" os_index="0" cpuset="0xf" complete_cpuset="0xf" nodeset="0x1" complete_nodeset="0x1" gp_index="3"/>
      <object type="L3Cache" cpuset="0xf" complete_cpuset="0xf" nodeset="0x1" complete_nodeset="0x1" cache_size="33554432" depth="3" cache_type="0" gp_index="4">
        <object type="L2Cache" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1" cache_size="1048576" depth="2" cache_type="0" gp_index="5">
          <object type="L1Cache" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1" cache_size="32768" depth="1" cache_type="1" gp_index="6">
            <object type="Core" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1" gp_index="7">
              <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1" gp_index="8"/>
              <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1" gp_index="9"/>
            </object>
          </object>
        </object>
        <object type="L2Cache" cpuset="0xc" complete_cpuset="0xc" nodeset="0x1" complete_nodeset="0x1" cache_size="1048576" depth="2" cache_type="0" gp_index="10">
          <object type="L1Cache" cpuset="0xc" complete_cpuset="0xc" nodeset="0x1" complete_nodeset="0x1" cache_size="32768" depth="1" cache_type="1" gp_index="11">
            <object type="Core" os_index="1" cpuset="0xc" complete_cpuset="0xc" nodeset="0x1" complete_nodeset="0x1" gp_index="12">
              <object type="PU" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x1" complete_nodeset="0x1" gp_index="13"/>
              <object type="PU" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x1" complete_nodeset="0x1" gp_index="14"/>
            </object>
          </object>
        </object>
      </object>
      <object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0200 [8086:0001] [0000:0000] 00" gp_index="15">
        <info name="PCIVendor" value="Intel Corporation"/>
        <object type="OSDev" name="eth0" osdev_type="2" gp_index="16">
          <info name="Address" value="02:00:00:00:00:01"/>
        </object>
      </object>
      <object type="PCIDev" pci_busid="0000:02:00.0" pci_type="0106 [8086:0001] [0000:0000] 00" gp_index="17">
        <info name="PCIVendor" value="Intel Corporation"/>
        <object type="OSDev" name="sda" osdev_type="0" gp_index="18"/>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0xf0" complete_cpuset="0xf0" nodeset="0x2" complete_nodeset="0x2" gp_index="19">
      <object type="NUMANode" os_index="1" cpuset="0xf0" complete_cpuset="0xf0" nodeset="0x2" complete_nodeset="0x2" gp_index="20"/>
      <object type="L3Cache" cpuset="0xf0" complete_cpuset="0xf0" nodeset="0x2" complete_nodeset="0x2" cache_size="33554432" depth="3" cache_type="0" gp_index="21">
        <object type="L2Cache" cpuset="0x30" complete_cpuset="0x30" nodeset="0x2" complete_nodeset="0x2" cache_size="1048576" depth="2" cache_type="0" gp_index="22">
          <object type="L1Cache" cpuset="0x30" complete_cpuset="0x30" nodeset="0x2" complete_nodeset="0x2" cache_size="32768" depth="1" cache_type="1" gp_index="23">
            <object type="Core" os_index="2" cpuset="0x30" complete_cpuset="0x30" nodeset="0x2" complete_nodeset="0x2" gp_index="24">
              <object type="PU" os_index="4" cpuset="0x10" complete_cpuset="0x10" nodeset="0x2" complete_nodeset="0x2" gp_index="25"/>
              <object type="PU" os_index="5" cpuset="0x20" complete_cpuset="0x20" nodeset="0x2" complete_nodeset="0x2" gp_index="26"/>
            </object>
          </object>
        </object>
        <object type="L2Cache" cpuset="0xc0" complete_cpuset="0xc0" nodeset="0x2" complete_nodeset="0x2" cache_size="1048576" depth="2" cache_type="0" gp_index="27">
          <object type="L1Cache" cpuset="0xc0" complete_cpuset="0xc0" nodeset="0x2" complete_nodeset="0x2" cache_size="32768" depth="1" cache_type="1" gp_index="28">
            <object type="Core" os_index="3" cpuset="0xc0" complete_cpuset="0xc0" nodeset="0x2" complete_nodeset="0x2" gp_index="29">
              <object type="PU" os_index="6" cpuset="0x40" complete_cpuset="0x40" nodeset="0x2" complete_nodeset="0x2" gp_index="30"/>
              <object type="PU" os_index="7" cpuset="0x80" complete_cpuset="0x80" nodeset="0x2" complete_nodeset="0x2" gp_index="31"/>
            </object>
          </object>
        </object>
      </object>
      <object type="PCIDev" pci_busid="0000:81:00.0" pci_type="0207 [15b3:0001] [0000:0000] 00" gp_index="32">
        <object type="OSDev" name="mlx5_0" osdev_type="3" gp_index="33">
          <info name="NodeGUID" value="0002:0000:0000:0001"/>
          <info name="SysImageGUID" value="0002:0000:0000:0002"/>
        </object>
      </object>
      <object type="PCIDev" pci_busid="0000:82:00.0" pci_type="0300 [10de:0001] [0000:0000] 00" gp_index="34">
        <info name="PCIVendor" value="NVIDIA Corporation"/>
        <object type="OSDev" name="card0" osdev_type="1" gp_index="35"/>
      </object>
    </object>
  </object>
</topology>
