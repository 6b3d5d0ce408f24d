# What find_package(reel) reads in an installation.

include(CMakePackageConfigHelpers)

set(reel_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/reel")
install(EXPORT reel NAMESPACE reel:: FILE reelConfig.cmake DESTINATION "${reel_package_dir}")
write_basic_package_version_file(reelConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/reelConfigVersion.cmake" DESTINATION "${reel_package_dir}")
