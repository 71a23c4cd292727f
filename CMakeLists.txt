cmake_minimum_required(VERSION 3.16)
project(us_organ_recognition)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" action/*.action msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs sensor_msgs std_msgs)

# rosidl installs the Python package and its __init__.py; our modules join it there.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME} DESTINATION "${python_dir}" PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
# The bag writer embeds the message texts.
install(DIRECTORY msg DESTINATION "${python_dir}/${PROJECT_NAME}")

file(GLOB nodes CONFIGURE_DEPENDS scripts/*_node)
install(PROGRAMS ${nodes} scripts/us-organ DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/us-organ DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
