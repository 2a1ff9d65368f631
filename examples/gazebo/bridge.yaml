# The sensors go under /clean. The rig publishes them under the names that the stack expects.
- gz_topic_name: /camera/image
  ros_topic_name: /clean/camera/image
  gz_type_name: gz.msgs.Image
  ros_type_name: sensor_msgs/msg/Image
  direction: GZ_TO_ROS
- gz_topic_name: /camera/depth_image
  ros_topic_name: /clean/camera/depth_image
  gz_type_name: gz.msgs.Image
  ros_type_name: sensor_msgs/msg/Image
  direction: GZ_TO_ROS
- gz_topic_name: /camera/camera_info
  ros_topic_name: /clean/camera/camera_info
  gz_type_name: gz.msgs.CameraInfo
  ros_type_name: sensor_msgs/msg/CameraInfo
  direction: GZ_TO_ROS
- gz_topic_name: /lidar/points
  ros_topic_name: /clean/lidar/points
  gz_type_name: gz.msgs.PointCloudPacked
  ros_type_name: sensor_msgs/msg/PointCloud2
  direction: GZ_TO_ROS
- gz_topic_name: /scan
  ros_topic_name: /clean/scan
  gz_type_name: gz.msgs.LaserScan
  ros_type_name: sensor_msgs/msg/LaserScan
  direction: GZ_TO_ROS
- gz_topic_name: /imu
  ros_topic_name: /clean/imu
  gz_type_name: gz.msgs.IMU
  ros_type_name: sensor_msgs/msg/Imu
  direction: GZ_TO_ROS
- gz_topic_name: /navsat
  ros_topic_name: /clean/navsat
  gz_type_name: gz.msgs.NavSat
  ros_type_name: sensor_msgs/msg/NavSatFix
  direction: GZ_TO_ROS
- gz_topic_name: /odom
  ros_topic_name: /clean/odom
  gz_type_name: gz.msgs.Odometry
  ros_type_name: nav_msgs/msg/Odometry
  direction: GZ_TO_ROS

# The rig needs the time, the true motion and the mounts.
- gz_topic_name: /clock
  ros_topic_name: /clock
  gz_type_name: gz.msgs.Clock
  ros_type_name: rosgraph_msgs/msg/Clock
  direction: GZ_TO_ROS
- gz_topic_name: /model/robot/odometry
  ros_topic_name: /ground_truth
  gz_type_name: gz.msgs.Odometry
  ros_type_name: nav_msgs/msg/Odometry
  direction: GZ_TO_ROS
- gz_topic_name: /model/robot/pose_static
  ros_topic_name: /tf_static
  gz_type_name: gz.msgs.Pose_V
  ros_type_name: tf2_msgs/msg/TFMessage
  direction: GZ_TO_ROS

# The stack's commands.
- gz_topic_name: /cmd_vel
  ros_topic_name: /cmd_vel
  gz_type_name: gz.msgs.Twist
  ros_type_name: geometry_msgs/msg/Twist
  direction: ROS_TO_GZ
