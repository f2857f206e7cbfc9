module java.ws.rs {
    exports javax.ws.rs;
}
