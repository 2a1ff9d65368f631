# The usual outdoor set-up: speed from the wheels, yaw rate from the IMU, position from GNSS.
# Each list is x y z, roll pitch yaw, their rates, and the accelerations.
ekf_filter_node:
  ros__parameters:
    use_sim_time: true
    frequency: 20.0
    two_d_mode: true
    world_frame: odom
    smooth_lagged_data: true
    history_length: 3.0

    odom0: odometry/wheels
    odom0_queue_size: 50
    odom0_config: [false, false, false, false, false, false,
                   true, true, false, false, false, false, false, false, false]
    imu0: imu
    imu0_queue_size: 50
    imu0_config: [false, false, false, false, false, false,
                  false, false, false, false, false, true, false, false, false]
    odom1: odometry/gps
    odom1_queue_size: 50
    odom1_config: [true, true, false, false, false, false,
                   false, false, false, false, false, false, false, false, false]

navsat_transform_node:
  ros__parameters:
    use_sim_time: true
    frequency: 50.0
    zero_altitude: true
    publish_filtered_gps: false
    wait_for_datum: true
    datum: [48.0, 9.0, 0.0]
