libtools_a_SOURCES += \
	tools/client/agent_socket.c tools/client/agent_socket.h \
	tools/client/plugstack.c tools/client/plugstack.h
