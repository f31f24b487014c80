OPENQASM 3.0;
include "stdgates.inc";

input float[64] theta0;
input float[64] theta1;
input float[64] theta2;
input float[64] theta3;
qubit[4] q;

ry(theta0) q[0];
ry(theta1) q[1];
ry(theta2) q[2];
ry(theta3) q[3];
cx q[0], q[1];
cx q[1], q[2];
cx q[2], q[3];
