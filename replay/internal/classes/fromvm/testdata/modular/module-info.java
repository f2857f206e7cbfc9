module app {
    requires jdk.incubator.vector;
}
